// Lets one kernel take two sums whose axes overlap. The backward pass of a group norm sums each
// group of an image for the input's gradient, and each channel of the batch for the weight's. As
// two kernels, those would read the large inputs twice. So the axes that both have are summed
// first:
//
//   Before                                  After
//   dw = sum(p) over batch, height, width   inner[batch, group, member] = sum(p) over height, width
//                                           dw = sum(inner) over batch
//
// The kernel that reduces each group takes the inner sums on its way, and a small kernel adds them
// up. Only some schedules can do that, so the pipeline keeps the original graph too.
#include "fusions/compiler/passes/inner_sums.h"

#include "base/algorithms.h"
#include "fusions/compiler/passes/partial_sums.h"

namespace nvfuser_bench::compiler {

namespace {

// The first norm's reduction that has the domain of `sum`, and whose reduced axes pass `fits`.
std::optional<NodeId> normBeside(const Graph& graph, NodeId sum, const auto& fits) {
  if (graph[sum].op != Op::Sum) {
    return std::nullopt;
  }
  const std::vector<int> depths = graph.productDepths();
  const Axes& domain = graph[graph[sum].operands[0]].axes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.isReduction() && depths[id] == depths[sum] &&
        sameSet(graph[node.operands[0]].axes, domain) && fits(node.reducedAxes()) &&
        isSweptAgain(graph, id)) {
      return id;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<NodeId> enclosingReduction(const Graph& graph, NodeId sum) {
  return normBeside(graph, sum, [&](const Axes& reduced) {
    const Axes& own = graph[sum].reducedAxes();
    return isSubset(own, reduced) && own.size() < reduced.size();
  });
}

std::optional<Graph> withInnerSums(const Graph& graph) {
  const auto innerSumOf = [&](NodeId id) -> std::optional<Node> {
    const auto overlaps = [&](const Axes& reduced) {
      const Axes& own = graph[id].reducedAxes();
      return intersects(own, reduced) && !isSubset(own, reduced) && !isSubset(reduced, own);
    };
    const std::optional<NodeId> norm = normBeside(graph, id, overlaps);
    if (!norm || isSweptAgain(graph, id)) {
      return std::nullopt;
    }
    const Axes shared = without(graph[id].reducedAxes(), graph[*norm].axes);
    return Node{.op = Op::Sum,
                .axes = without(graph[graph[id].operands[0]].axes, shared),
                .attributes = ReducedAxes{shared}};
  };
  return withSumsInTwoSteps(graph, innerSumOf);
}

}  // namespace nvfuser_bench::compiler
