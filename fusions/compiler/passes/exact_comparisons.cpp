// Kernels compute in float32, in which 2^24 + 1 equals 2^24. So where both sides of a comparison
// can be that large, this pass loads them as three digits, each of which is an exact float:
//
//   Before              After, with B = 2^22
//   y = equal(a, b)     d = ((a2 - b2) * B + (a1 - b1)) * B + (a0 - b0)
//                       y = equal(d, 0)
//
// d may be rounded, but its sign is right, and it is 0 only if a equals b. If one side is small, as
// the -100 of an ignored label is, the plain comparison is already exact, since rounding keeps the
// order of numbers.
#include "fusions/compiler/passes/exact_comparisons.h"

#include <cmath>

#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/views.h"
#include "fusions/compiler/passes/rewrite.h"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::compiler {

namespace {

// The other operand, if `node` compares an integer tensor with something.
std::optional<NodeId> comparedWithInteger(const Graph& graph, const Node& node) {
  for (int side = 0; side < 2 && (node.is(PointwiseOp::Equal) || node.is(PointwiseOp::Greater));
       ++side) {
    if (isInteger(graph[node.operands[side]].dtype)) {
      return node.operands[1 - side];
    }
  }
  return std::nullopt;
}

bool isLargeConstant(const Node& node) {
  return node.op == Op::Constant && std::isfinite(node.get<Number>().value) &&
         std::abs(node.get<Number>().value) >= kLargestExactFloat;
}

// `copy` is `node` in the new graph.
Value digitAt(int place, Node node, const Value& copy) {
  if (node.op == Op::Constant) {
    const auto from = [&](int lowest) {
      return std::floor(std::ldexp(node.get<Number>().value, -runtime::kDigitBits * lowest));
    };
    const double higher =
        place + 1 < runtime::kDigits ? std::ldexp(from(place + 1), runtime::kDigitBits) : 0;
    // A half stands for any fraction, which could be lost in a float32.
    const bool hasFraction = place == 0 && from(0) != node.get<Number>().value;
    return from(place) - higher + (hasFraction ? 0.5 : 0);
  }
  if (node.op == Op::Position) {
    node.dtype = DataType::Int64;
    const auto& graph = GraphAccess::graph(copy);
    return addView(GraphAccess::value(graph, graph->add(node)), DigitPlace{place});
  }
  return addView(copy, DigitPlace{place});
}

}  // namespace

Axes comparedPositions(const Graph& graph) {
  Axes axes;
  for (const Node& node : graph.nodes) {
    if (const auto other = comparedWithInteger(graph, node);
        other && graph[*other].op == Op::Position) {
      axes = unionOf(axes, graph[*other].axes);
    }
  }
  return axes;
}

Graph withExactComparisons(const Graph& graph, bool withPositions) {
  const auto replace = [&](NodeId id, const auto& copyOf) -> std::optional<Value> {
    const Node& node = graph[id];
    const std::optional<NodeId> other = comparedWithInteger(graph, node);
    if (!other || !(isInteger(graph[*other].dtype) || isLargeConstant(graph[*other]) ||
                    (withPositions && graph[*other].op == Op::Position))) {
      return std::nullopt;
    }
    const auto differenceAt = [&](int place) {
      const auto digits = mapped(node.operands, [&](NodeId operand) {
        return digitAt(place, graph[operand], copyOf(operand));
      });
      return digits[0] - digits[1];
    };
    Value difference = differenceAt(runtime::kDigits - 1);
    for (int place = runtime::kDigits - 2; place >= 0; --place) {
      difference = difference * (1 << runtime::kDigitBits) + differenceAt(place);
    }
    return applyPointwise(node.get<PointwiseOp>(), {difference, 0});
  };
  return rewritten(graph, replace).value_or(graph);
}

}  // namespace nvfuser_bench::compiler
