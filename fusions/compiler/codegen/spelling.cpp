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
  auto operands = mapped(node.operands, [&](NodeId operand) { return identifier(graph, operand); });
  switch (node.op) {
    case Op::Constant:
      return concat("splat(", floatLiteral(node.get<Number>().value), ")");
    case Op::Count:
      return concat("tile.count(", indexOf(counts, id), ")");
    case Op::Cast:
      // 0 and 1 are exact in every type, so the result of a comparison needs no rounding.
      if (const Node& source = graph[node.operands[0]];
          source.op == Op::Pointwise && info(source.get<PointwiseOp>()).givesZeroOrOne) {
        return operands[0];
      }
      return concat("roundTo<", info(node.dtype).kernelType, ">(", operands[0], ")");
    case Op::Pointwise: {
      const PointwiseInfo function = info(node.get<PointwiseOp>());
      // A CPU tests the first operand of a maximum for NaN, which a constant spares it.
      if (language == Language::Cpu && node.get<PointwiseOp>() == PointwiseOp::Maximum &&
          graph[node.operands[1]].axes.empty()) {
        std::swap(operands[0], operands[1]);
      }
      return filledIn(language == Language::Cuda ? function.cuda : function.cpu, operands);
    }
    case Op::Broadcast:
      return operands[0];
      // A kernel loads these, or takes them from its runtime header.
    case Op::Input:
    case Op::Random:
    case Op::Position:
    case Op::Rename:
    case Op::Select:
    case Op::Split:
    case Op::Slice:
    case Op::Stack:
    case Op::Merge:
    case Op::Concatenate:
    case Op::Digit:
    case Op::Gather:
    case Op::ScatterAdd:
    case Op::OnlineMax:
    case Op::OnlineSum:
    case Op::Product:
    case Op::Sum:
    case Op::Max:
    case Op::Mean:
    case Op::Variance:
    case Op::PartialSum:
      break;
  }
  throwUnexpected(node.op, "a generated expression");
}

const char* reductionState(Op reduction) {
  switch (reduction) {
    case Op::Sum:
      return "Sum";
    case Op::Max:
      return "Max";
    case Op::Mean:
    case Op::Variance:
      return "Moments";
    case Op::OnlineMax:
    case Op::OnlineSum:
      return "Exponentials";
    case Op::Digit:
    case Op::Gather:
    case Op::ScatterAdd:
    case Op::Input:
    case Op::Constant:
    case Op::Count:
    case Op::Random:
    case Op::Position:
    case Op::Cast:
    case Op::Pointwise:
    case Op::Broadcast:
    case Op::Rename:
    case Op::Select:
    case Op::Split:
    case Op::Slice:
    case Op::Stack:
    case Op::Merge:
    case Op::Concatenate:
    case Op::Product:
    case Op::PartialSum:
      break;
  }
  throwUnexpected(reduction, "an accumulator");
}

std::string elementType(const Buffer& buffer) {
  const char* type = info(buffer.dtype).kernelType;
  return buffer.digit ? concat("Digit<", type, ", ", *buffer.digit, ">") : type;
}

const char* spelling(runtime::Access access) {
  switch (access) {
    case runtime::Access::Contiguous:
      return "Access::Contiguous";
    case runtime::Access::Repeated:
      return "Access::Repeated";
    case runtime::Access::Strided:
      return "Access::Strided";
  }
  throw std::logic_error("internal error: no such kind of access");
}

}  // namespace nvfuser_bench::compiler
