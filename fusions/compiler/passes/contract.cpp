#include "fusions/compiler/passes/contract.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

Graph contract(Graph graph) {
  for (Node& node : graph.nodes) {
    for (int side = 0; side < 2 && node.is(PointwiseOp::Add); ++side) {
      // A product with fewer axes is cheaper to compute once.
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
