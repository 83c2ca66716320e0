#include "fusions/compiler/codegen/spelling.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

std::string floatLiteral(double number) {
  const auto value = static_cast<float>(number);
  if (!std::isfinite(value)) {
    return std::isnan(value) ? "notANumber()" : value > 0 ? "infinity()" : "-infinity()";
  }
  std::array<char, 32> digits{};
  const std::string shortest(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return shortest + (shortest.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string filledIn(std::string_view pattern, const std::vector<std::string>& operands) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      text += operands.at(pattern[++i] - '0');
    } else {
      text += pattern[i];
    }
  }
  return text;
}

}  // namespace

std::string spelling(const Graph& graph, NodeId id, const std::vector<NodeId>& counts,
                     Language language) {
  const Node& node = graph[id];
  const auto operands =
      mapped(node.operands, [&](NodeId operand) { return identifier(graph, operand); });
  switch (node.op) {
    case Op::Constant:
      return concat("splat(", floatLiteral(node.constant), ")");
    case Op::Count:
      return concat("tile.count(", indexOf(counts, id), ")");
    case Op::Cast:
      if (const std::string source = opName(graph[node.operands[0]]);
          source == "greater" || source == "equal") {
        return operands[0];  // 0 and 1 are exact in every type
      }
      return concat("roundTo<", info(node.dtype).kernelType, ">(", operands[0], ")");
    case Op::Pointwise:
      return filledIn(language == Language::Cuda ? node.pointwise->cuda : node.pointwise->cpu,
                      operands);
    default:
      return operands.at(0);
  }
}

const char* spelling(runtime::Access access) {
  static constexpr std::array kNames{"Access::Contiguous", "Access::Repeated", "Access::Strided"};
  return kNames.at(static_cast<size_t>(access));
}

}  // namespace nvfuser_bench::compiler
