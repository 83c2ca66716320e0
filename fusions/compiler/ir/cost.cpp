#include "fusions/compiler/ir/cost.h"

#include "base/algorithms.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

double flopsOf(const Node& node, const Extents& extents) {
  const auto elements = static_cast<double>(extents.count(node.axes));
  if (node.op == Op::Product || node.isReduction()) {
    return (node.isReduction() ? 1 : 2) * elements * static_cast<double>(extents.count(node.over));
  }
  return node.op == Op::Pointwise ? elements : 0;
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
