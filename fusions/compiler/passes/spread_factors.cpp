// The weight gradient of a group norm keeps both factors of the channels, `group` and `member`. In
// a channels-last tensor the two make one long run. But the statistics have only `group`, so the
// loops cannot merge, and a kernel would walk a few members at a time. This pass has a small kernel
// repeat the statistics for each member first, which also takes their roots out of the sweep:
//
//   Before                              After
//   dw = sum(dy * (x - mean))           spread = contiguous(broadcast(mean, member))
//                                       dw = sum(dy * (x - spread))
#include "fusions/compiler/passes/spread_factors.h"

#include "fusions/compiler/passes/rewrite.h"

namespace nvfuser_bench::compiler {

namespace {

// Returns the factors of a split axis that are all among `kept`, or none.
Axes keptFactors(const Graph& graph, const Axes& kept) {
  for (const Factors& rule : graph.sizes.products) {
    if (rule.parts.size() > 1 && isSubset(rule.parts, kept)) {
      return rule.parts;
    }
  }
  return {};
}

}  // namespace

Graph withSpreadFactors(const Graph& graph) {
  const auto spreadIn = [&](NodeId id, const auto& copyOf) -> std::optional<Value> {
    const Node& sum = graph[id];
    const Axes factors = sum.op == Op::Sum ? keptFactors(graph, sum.axes) : Axes();
    if (factors.empty()) {
      return std::nullopt;
    }
    const Axes& domain = graph[sum.operands[0]].axes;
    const auto isLeaf = [&](NodeId each) {
      return !graph[each].isElementwise() || !isSubset(factors, graph[each].axes);
    };
    std::map<NodeId, Value> copies;
    const auto copied = [&](Node node) {
      const auto operands = mapped(node.operands, [&](NodeId each) { return copies.at(each); });
      node.operands.clear();
      return addNode(node, operands);
    };
    bool hasSpread = false;
    for (const NodeId each : graph.ancestry(sum.operands, isLeaf)) {
      const Node& node = graph[each];
      const Axes spread = without(domain, without(domain, unionOf(node.axes, factors)));
      if (!isLeaf(each)) {
        copies.emplace(each, copied(node));
      } else if (intersects(node.axes, factors) && !isSubset(factors, node.axes) &&
                 isFloating(node.dtype) && spread != domain) {
        copies.emplace(each, ops::contiguous(broadcast(copyOf(each), spread), spread));
        hasSpread = true;
      } else {
        copies.emplace(each, copyOf(each));
      }
    }
    return hasSpread ? std::optional(copied(sum)) : std::nullopt;
  };
  return rewritten(graph, spreadIn).value_or(graph);
}

}  // namespace nvfuser_bench::compiler
