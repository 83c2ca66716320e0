// Lets one kernel reduce both the rows and the columns of a matrix. The backward pass of a layer
// norm sums each row for the input's gradient, and each column for the weight's. As two kernels,
// those would read the large inputs twice. So the column sum is split in two:
//
//   Before                        After
//   dw = sum(p) over row          parts[Part, hidden] = partial_sum(p) over row
//                                 dw = sum(parts) over Part
//
// Each worker or block of the row kernel adds the rows that it visits to a part of its own, which
// needs no atomics. A small second kernel adds up the parts. With few rows that does not pay, so
// the pipeline keeps the original graph too, and a schedule may decline this one.
#include "fusions/compiler/passes/partial_sums.h"

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

// The first reduction whose kernel can also take the partial sums of `sum`. It must reduce exactly
// the axes that `sum` keeps, and lie behind the same number of matrix products.
std::optional<NodeId> hostOf(const Graph& graph, NodeId sum) {
  if (graph[sum].op != Op::Sum || isSweptAgain(graph, sum)) {
    return std::nullopt;
  }
  const std::vector<int> depths = graph.productDepths();
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].isReduction() && depths[id] == depths[sum] &&
        sameSet(graph[id].reducedAxes(), graph[sum].axes) &&
        sameSet(graph[id].axes, graph[sum].reducedAxes()) && isSweptAgain(graph, id)) {
      return id;
    }
  }
  return std::nullopt;
}

}  // namespace

bool isSweptAgain(const Graph& graph, NodeId reduction) {
  std::vector<bool> follows(graph.nodes.size());
  follows[reduction] = true;
  for (NodeId id = reduction + 1; id < graph.size(); ++id) {
    const Node& node = graph[id];
    // A join only gives its operands a place in memory, where later kernels find them.
    follows[id] =
        !node.isJoin() && anyOf(node.operands, [&](NodeId operand) { return follows[operand]; });
    if (follows[id] && (node.isReduction() || !sameSet(node.axes, graph[reduction].axes))) {
      return true;
    }
  }
  return false;
}

std::optional<Graph> withSumsInTwoSteps(const Graph& graph, const FirstStep& firstStepOf) {
  Graph result = graph;
  result.nodes.clear();
  std::vector<NodeId> renamed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) {
      operand = renamed[operand];
    }
    if (std::optional<Node> first = firstStepOf(id)) {
      node.attributes = ReducedAxes{without(first->axes, node.axes)};
      first->operands = node.operands;
      node.operands = {result.add(std::move(*first))};
    }
    renamed.push_back(result.add(std::move(node)));
  }
  result.renameSignature(renamed);
  return result.size() > graph.size() ? std::optional(result) : std::nullopt;
}

std::optional<Graph> withPartialSums(const Graph& graph) {
  return withSumsInTwoSteps(graph, [&](NodeId id) -> std::optional<Node> {
    const std::optional<NodeId> host = hostOf(graph, id);
    if (!host) {
      return std::nullopt;
    }
    return Node{.op = Op::PartialSum,
                .axes = unionOf({concat("Part", *host)}, graph[id].axes),
                .attributes = graph[id].attributes};
  });
}

}  // namespace nvfuser_bench::compiler
