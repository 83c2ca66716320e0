// Forms fused multiply-adds in the IR, so that the kernels' compilers can be forbidden to form any.
//
//   Before              After
//   p = mul(a, b)
//   y = add(p, c)       y = fma(a, b, c)
//
// An fma rounds once where a multiplication and an addition round twice. Kernels compute pointwise
// values again in each stage, and a C++ compiler might fuse one copy but not another. With x = a *
// b, x - max(x) would then be far from 0 for a large x. Here the decision is made once for each
// node, so every copy has the same bits. Subtractions are left alone, which keeps that difference
// exact.
#include "fusions/compiler/passes/contract.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

Graph contract(Graph graph) {
  for (Node& node : graph.nodes) {
    for (int side = 0; side < 2 && node.is(PointwiseOp::Add); ++side) {
      // A multiplication with fewer axes than the sum stays apart, since it is computed less often.
      const Node& product = graph[node.operands[side]];
      if (product.is(PointwiseOp::Mul) && sameSet(product.axes, node.axes)) {
        node.operands = {product.operands[0], product.operands[1], node.operands[1 - side]};
        node.attributes = PointwiseOp::Fma;
      }
    }
  }
  return graph;
}

}  // namespace nvfuser_bench::compiler
