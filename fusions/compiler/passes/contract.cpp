#include "fusions/compiler/passes/contract.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

Graph contract(Graph graph) {
  for (Node& node : graph.nodes) {
    for (int side = 0; side < 2 && opName(node) == "add"; ++side) {
      // A product with fewer axes is cheaper to compute once.
      const Node& product = graph[node.operands[side]];
      if (opName(product) == "mul" && sameSet(product.axes, node.axes)) {
        node.operands = {product.operands[0], product.operands[1], node.operands[1 - side]};
        node.pointwise = &pointwiseOp("fma");
      }
    }
  }
  return graph;
}

}  // namespace nvfuser_bench::compiler
