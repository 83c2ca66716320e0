// Dead code elimination and common subexpression elimination. Composite operators and gradient
// rules repeat work freely, and a repeated reduction would cost an accumulator or a pass over
// memory.
//
//   Before                After
//   a = sum(x)            a = sum(x)
//   b = mul(x, 1)         y = add(a, a)
//   c = sum(b)
//   d = sqrt(x)
//   y = add(a, c)
//
// The pass does no algebra that could round differently, so it never changes a result.
#include "fusions/compiler/passes/simplify.h"

#include <map>
#include <optional>
#include <tuple>

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// Nodes with the same identity compute the same value. Only their names tell inputs apart.
auto identity(const Node& node) {
  return std::tuple(node.op, node.operands, node.dtype, node.axes, node.attributes,
                    node.op == Op::Input ? node.name : std::string());
}

// The operand that `node` hands on unchanged, if there is one.
std::optional<NodeId> passedThrough(const Graph& graph, const Node& node) {
  const auto fits = [&](NodeId id) {
    return graph[id].axes == node.axes && graph[id].dtype == node.dtype;
  };
  const auto isOne = [&](NodeId id) { return graph[id].isConstant(1); };
  const auto& operands = node.operands;
  if ((node.op == Op::Cast || node.op == Op::Broadcast || node.is(PointwiseOp::Detach)) &&
      fits(operands[0])) {
    return operands[0];
  }
  if ((node.is(PointwiseOp::Mul) || node.is(PointwiseOp::Div)) && isOne(operands[1]) &&
      fits(operands[0])) {
    return operands[0];
  }
  if (node.is(PointwiseOp::Mul) && isOne(operands[0]) && fits(operands[1])) {
    return operands[1];
  }
  return std::nullopt;
}

Graph rebuild(const Graph& graph) {
  Graph result = graph;
  result.nodes.clear();
  result.closedForms.clear();
  result.masks.clear();
  std::vector<NodeId> renamed(graph.nodes.size(), -1);
  std::map<decltype(identity(Node())), NodeId> seen;
  const auto checked = mapped(graph.ranges, [](const IndexRange& range) { return range.values; });
  for (const NodeId id : graph.ancestry(unionOf(unionOf(graph.inputs, checked), graph.results()))) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) {
      operand = renamed[operand];
    }
    if (const auto operand = passedThrough(result, node)) {
      renamed[id] = *operand;
      continue;
    }
    const auto [entry, isNew] = seen.emplace(identity(node), result.size());
    if (isNew) {
      result.add(std::move(node));
    }
    renamed[id] = entry->second;
  }
  result.renameSignature(renamed);
  return result;
}

}  // namespace

// The first round can leave a node without a user, such as the 1 of x * 1. The second drops it.
Graph simplify(const Graph& graph) { return rebuild(rebuild(graph)); }

}  // namespace nvfuser_bench::compiler
