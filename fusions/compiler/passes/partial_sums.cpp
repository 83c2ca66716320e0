#include "fusions/compiler/passes/partial_sums.h"

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

// True if what follows a reduction needs another sweep over its axes, or is itself reduced.
bool isSweptAgain(const Graph& graph, NodeId reduction) {
  std::vector<bool> follows(graph.nodes.size());
  follows[reduction] = true;
  for (NodeId id = reduction + 1; id < graph.size(); ++id) {
    const Node& node = graph[id];
    follows[id] = anyOf(node.operands, [&](NodeId operand) { return follows[operand]; });
    if (follows[id] && (node.isReduction() || !sameSet(node.axes, graph[reduction].axes))) {
      return true;
    }
  }
  return false;
}

// The first reduction whose kernel `sum` can ride in.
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

std::optional<Graph> withPartialSums(const Graph& graph) {
  Graph result = graph;
  result.nodes.clear();
  std::vector<NodeId> renamed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) {
      operand = renamed[operand];
    }
    if (const std::optional<NodeId> host = hostOf(graph, id)) {
      const Axes part{concat("Part", *host)};
      node.operands = {result.add({.op = Op::PartialSum,
                                   .operands = node.operands,
                                   .axes = unionOf(part, node.axes),
                                   .attributes = node.attributes})};
      node.attributes = ReducedAxes{part};
    }
    renamed.push_back(result.add(std::move(node)));
  }
  result.renameSignature(renamed);
  return result.size() > graph.size() ? std::optional(result) : std::nullopt;
}

}  // namespace nvfuser_bench::compiler
