#include "fusions/compiler/ir/graph.h"

#include <array>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

std::vector<NodeId> Graph::results() const {
  auto values = mapped(outputs, [](const Output& output) { return output.value; });
  for (const Update& update : updates) {
    values.push_back(update.value);
  }
  return values;
}

Axes Graph::withOtherNames(Axes axes) const {
  for (size_t round = 0; round < sameSizes.size(); ++round) {
    for (const auto& [from, to] : sameSizes) {
      axes = intersects(axes, {from, to}) ? unionOf(axes, {from, to}) : axes;
    }
  }
  return axes;
}

Axes Graph::sizedAxes() const {
  Axes axes;
  for (const NodeId input : inputs) {
    axes = unionOf(axes, nodes[input].axes);
  }
  return withOtherNames(axes);
}

std::vector<int> Graph::productDepths() const {
  std::vector<int> depths;
  for (const Node& node : nodes) {
    int depth = 0;
    for (const NodeId operand : node.operands) {
      depth = std::max(depth, depths[operand]);
    }
    depths.push_back(depth + (node.op == Op::Product ? 1 : 0));
  }
  return depths;
}

void Graph::renameSignature(const std::vector<NodeId>& renamed) {
  for (NodeId& input : inputs) {
    input = renamed[input];
  }
  for (Output& output : outputs) {
    output.value = renamed[output.value];
  }
  for (Update& update : updates) {
    update = {renamed[update.input], renamed[update.value]};
  }
}

std::string opName(const Node& node) {
  static constexpr std::array kNames{"input",     "constant",   "count",    "random", "cast",
                                     "pointwise", "broadcast",  "position", "rename", "select",
                                     "stack",     "product",    "sum",      "max",    "mean",
                                     "variance",  "partial_sum"};
  return std::string(node.op == Op::Pointwise ? node.pointwise->name
                                              : kNames.at(static_cast<size_t>(node.op)));
}

std::string identifier(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  return concat(node.name.empty() ? opName(node) : node.name, '_', id);
}

}  // namespace nvfuser_bench::compiler
