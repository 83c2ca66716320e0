#include "fusions/compiler/ir/graph.h"

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

Axes Node::attributeAxes() const {
  return std::visit(
      Overloaded{
          [](std::monostate) { return Axes(); },
          [](const Number&) { return Axes(); },
          [](const RandomStream&) { return Axes(); },
          [](const DigitPlace&) { return Axes(); },
          [](const Scattering& each) { return unionOf(each.summed, {each.axis}); },
          [](PointwiseOp) { return Axes(); },
          [](const CountedAxes& counted) { return counted.axes; },
          [](const ReducedAxes& reduced) { return reduced.axes; },
          [](const Along& along) { return Axes{along.axis}; },
          [](const Part& part) { return Axes{part.axis}; },
          [](const Factors& factors) { return unionOf({factors.whole}, factors.parts); },
          [](const Pieces& pieces) { return unionOf({pieces.whole}, pieces.parts); },
          [](const Piece& piece) { return unionOf({piece.of.whole}, piece.of.parts); },
          [](const Renaming& renaming) {
            return Axes{renaming.from, renaming.to};
          },
      },
      attributes);
}

bool Graph::hasDropout() const {
  return anyOf(masks, [](const Mask& mask) { return mask.keepRate.has_value(); });
}

std::vector<NodeId> Graph::results() const {
  auto values = mapped(outputs, [](const Output& output) { return output.value; });
  for (const Update& update : updates) {
    values.push_back(update.value);
  }
  return values;
}

Axes Graph::sizedAxes() const {
  Axes axes;
  for (const NodeId input : inputs) {
    axes = unionOf(axes, nodes[input].axes);
  }
  return sizes.determinedBy(axes);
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
  for (IndexRange& range : ranges) {
    range.values = renamed[range.values];
  }
}

std::string opName(const Node& node) {
  return std::string(node.op == Op::Pointwise ? info(node.get<PointwiseOp>()).name
                                              : info(node.op).name);
}

std::string identifier(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  return concat(node.name.empty() ? opName(node) : node.name, '_', id);
}

}  // namespace nvfuser_bench::compiler
