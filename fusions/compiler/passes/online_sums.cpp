// A softmax sums exp(x - max(x)), which takes one sweep for the maximum and another for the sum. If
// a row is too long to be held on chip, each sweep reads it from memory. An online sum needs no
// finished maximum: it rescales its total whenever it meets a much larger value.
//
//   Before                  After
//   m = max(x)              m = online_max(x)
//   c = f(m)                c = f(m)
//   s = sum(exp(x - c))     s = online_sum(x) * exp(finite(m) - c)
//
// The last factor is 1, unless m is infinite. It then gives the result that the original has.
#include "fusions/compiler/passes/online_sums.h"

#include <limits>

#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/passes/rewrite.h"

namespace nvfuser_bench::compiler {

namespace {

struct ShiftedSum {
  NodeId terms;    // x
  NodeId shift;    // c
  NodeId largest;  // m
};

std::optional<ShiftedSum> shiftedSumAt(const Graph& graph, NodeId id) {
  const Node& sum = graph[id];
  if (sum.op != Op::Sum || !graph[sum.operands[0]].is(PointwiseOp::Exp)) {
    return std::nullopt;
  }
  const Node& exponent = graph[graph[sum.operands[0]].operands[0]];
  if (!exponent.is(PointwiseOp::Sub) || !sameSet(graph[exponent.operands[1]].axes, sum.axes)) {
    return std::nullopt;
  }
  const NodeId terms = exponent.operands[0];
  const NodeId shift = exponent.operands[1];
  for (const NodeId source :
       graph.ancestry({shift}, [&](NodeId each) { return !graph[each].isElementwise(); })) {
    const Node& node = graph[source];
    if (node.op == Op::Max && node.operands[0] == terms && node.axes == sum.axes &&
        node.attributes == sum.attributes) {
      return ShiftedSum{terms, shift, source};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Graph> withOnlineSums(const Graph& graph) {
  std::map<NodeId, ShiftedSum> sums;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::optional<ShiftedSum> found = shiftedSumAt(graph, id)) {
      sums.emplace(id, *found);
    }
  }
  for (const Attention& attention :
       sums.empty() ? std::vector<Attention>() : findAttention(graph)) {
    sums.erase(attention.total);
  }
  return rewritten(graph, [&](NodeId id, const auto& copyOf) -> std::optional<Value> {
    const Node& node = graph[id];
    const auto online = [&](Op op, NodeId terms) {
      return addNode({.op = op, .axes = node.axes, .attributes = node.attributes}, {copyOf(terms)});
    };
    if (anyOf(sums, [&](const auto& entry) { return entry.second.largest == id; })) {
      return online(Op::OnlineMax, node.operands[0]);
    }
    if (!sums.contains(id)) {
      return std::nullopt;
    }
    const auto& [terms, shift, largest] = sums.at(id);
    constexpr double kLargest = std::numeric_limits<float>::max();
    const Value finite = ops::minimum(maximum(copyOf(largest), -kLargest), kLargest);
    return online(Op::OnlineSum, terms) * exp(finite - copyOf(shift));
  });
}

}  // namespace nvfuser_bench::compiler
