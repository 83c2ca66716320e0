// How the parts of a tensor relate to the whole. Each view has a join that undoes it, and each is
// the other's gradient:
//
//   View     Join          Whole       Parts
//   Select   Stack         [a, b]      [b], one for each position along a
//   Split    Merge         [a * b]     [a, b]
//   Slice    Concatenate   [a + b]     [a] and [b]
#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// The attributes of the view that takes operand `index` out of `join` again.
Attributes viewOfOperand(const Node& join, int index);

// The opposite: the join that undoes `view`, without its operands, and which of those `view` is.
struct InverseJoin {
  Node join;
  int index;
};
InverseJoin inverseOf(const Graph& graph, const Node& view);

int operandCount(const Graph& graph, const Node& join);

// The axes of the view with `attributes` of a tensor with the axes `whole`.
Axes axesOfView(const Axes& whole, const Attributes& attributes);

// Adds the view of `whole` that has `attributes`.
Value addView(const Value& whole, const Attributes& attributes);

}  // namespace nvfuser_bench::compiler
