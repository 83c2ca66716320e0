#include "fusions/compiler/ir/cost.h"

#include "base/algorithms.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

double flopsOf(const Node& node, const Extents& extents) {
  const auto elements = static_cast<double>(extents.count(node.axes));
  const auto terms = [&] { return static_cast<double>(extents.count(node.reducedAxes())); };
  switch (node.op) {
    case Op::Pointwise:
      return elements;
    case Op::Product:
      return 2 * elements * terms();
    case Op::Sum:
    case Op::Max:
    case Op::Mean:
    case Op::Variance:
    case Op::OnlineMax:
    case Op::OnlineSum:
    case Op::PartialSum:
      return elements * terms();
    case Op::ScatterAdd: {
      const auto& [summed, axis] = node.get<Scattering>();
      return static_cast<double>(extents.count(unionOf(without(node.axes, {axis}), summed)));
    }
    case Op::Gather:
    case Op::Digit:
    case Op::Input:
    case Op::Constant:
    case Op::Count:
    case Op::Random:
    case Op::Position:
    case Op::Cast:
    case Op::Broadcast:
    case Op::Rename:
    case Op::Select:
    case Op::Split:
    case Op::Slice:
    case Op::Stack:
    case Op::Merge:
    case Op::Concatenate:
      break;
  }
  return 0;
}

Cost costOf(const Graph& graph, const Extents& extents, const std::vector<NodeId>& freeInputs) {
  const auto bytesOf = [&](NodeId id) {
    return extents.count(graph[id].axes) * info(graph[id].dtype).bytes;
  };
  Cost cost;
  for (const NodeId id : graph.results()) {
    cost.bytesWritten += bytesOf(id);
  }
  for (const NodeId id : graph.ancestry(graph.results())) {
    const Node& node = graph[id];
    if (node.op == Op::Input) {
      cost.bytesRead += contains(freeInputs, id) ? 0 : bytesOf(id);
    }
    cost.flops += flopsOf(node, extents);
  }
  return cost;
}

}  // namespace nvfuser_bench::compiler
