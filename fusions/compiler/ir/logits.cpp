#include "fusions/compiler/ir/logits.h"

#include <cmath>

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// True if `id` is surely positive and of moderate size: the head size, a constant between 2^-32 and
// 2^32, or a root of either.
bool isPlainScale(const Graph& graph, const Attention& attention, NodeId id) {
  const Node& node = graph[id];
  if (node.is(PointwiseOp::Sqrt) || node.is(PointwiseOp::Rsqrt)) {
    return isPlainScale(graph, attention, node.operands[0]);
  }
  if (node.op == Op::Constant) {
    return node.get<Number>().value > 0x1p-32 && node.get<Number>().value < 0x1p32;
  }
  return node.op == Op::Count && node.get<CountedAxes>().axes == Axes{attention.dim};
}

// The operand that `id` masks with -infinity or scales by a positive constant, if it does either.
std::optional<NodeId> maskedOrScaled(const Graph& graph, const Attention& attention, NodeId id) {
  const Node& node = graph[id];
  const std::vector<NodeId>& operands = node.operands;
  for (int side = 0; side < 2; ++side) {
    if (node.is(PointwiseOp::Where) && !contains(attention.interior, operands[0])) {
      if (graph[operands[2 - side]].isConstant(-INFINITY)) {
        return operands[1 + side];
      }
    } else if ((node.is(PointwiseOp::Mul) || (node.is(PointwiseOp::Div) && side == 0)) &&
               isPlainScale(graph, attention, operands[1 - side])) {
      return operands[side];
    }
  }
  return std::nullopt;
}

// The lengths that the mask `where` compares the keys' positions with, or -1. Only data
// counts, so that a constant limit leaves a kernel's bounds known in advance.
NodeId lengthsOfMask(const Graph& graph, const Attention& attention, const Node& where) {
  const Node& condition = graph[where.operands[0]];
  if (!graph[where.operands[2]].isConstant(-INFINITY) || !condition.is(PointwiseOp::Greater)) {
    return -1;
  }
  const NodeId lengths = condition.operands[0];
  const Node& positions = graph[condition.operands[1]];
  const bool fits = positions.op == Op::Position && positions.axes == Axes{attention.key} &&
                    isSubset(graph[lengths].axes, attention.keyBatch()) &&
                    intersects(graph.ancestry({lengths}), graph.inputs);
  return fits ? lengths : -1;
}

}  // namespace

std::optional<Scaling> lastScaling(const Graph& graph, const Attention& attention) {
  NodeId id = attention.logits;
  while (const std::optional<NodeId> operand = maskedOrScaled(graph, attention, id)) {
    if (!graph[id].is(PointwiseOp::Where)) {
      return Scaling{*operand, id};
    }
    id = *operand;
  }
  return std::nullopt;
}

NodeId findLengths(const Graph& graph, const Attention& attention) {
  NodeId id = attention.logits;
  while (const std::optional<NodeId> operand = maskedOrScaled(graph, attention, id)) {
    if (graph[id].is(PointwiseOp::Where)) {
      if (const NodeId lengths = lengthsOfMask(graph, attention, graph[id]); lengths >= 0) {
        return lengths;
      }
    }
    id = *operand;
  }
  return -1;
}

}  // namespace nvfuser_bench::compiler
