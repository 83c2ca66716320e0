// The matrix product of the public language.
#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench {

using compiler::addNode;
using compiler::Op;

namespace {

// If either operand multiplies in a type narrower than float32, the other is rounded to it.
DataType productType(DataType first, DataType second) {
  const DataType a = compiler::info(first).inProducts;
  const DataType b = compiler::info(second).inProducts;
  if (a != DataType::Float && b != DataType::Float && a != b) {
    refuse("matmul: cannot multiply ", compiler::info(a).name, " with ", compiler::info(b).name,
           "; cast one of them");
  }
  return a != DataType::Float ? a : b;
}

Value addProduct(std::vector<Value> operands, const Axes& result) {
  const Axes a = operands[0].axes();
  const Axes b = operands[1].axes();
  const Axes over = without(unionOf(a, b), result);
  if (a.empty() || b.empty() || !isSubset(result, unionOf(a, b)) || unionOf({}, result) != result ||
      !isSubset(over, a) || !isSubset(over, b)) {
    refuse("matmul: [", join(a, ", "), "] times [", join(b, ", "), "] cannot give [",
           join(result, ", "), "]; both need every axis that the result lacks");
  }
  if (operands.size() > 2 &&
      (operands[2].axes().empty() || !isSubset(operands[2].axes(), result))) {
    refuse("matmul: the bias needs one or more of the axes [", join(result, ", "), "], not [",
           join(operands[2].axes(), ", "), "]");
  }
  const DataType dtype = productType(operands[0].dtype(), operands[1].dtype());
  for (Value& operand : operands) {
    operand =
        operand.dtype() == dtype ? operand : compiler::namedAfter(cast(operand, dtype), operand);
  }
  return addNode({.op = Op::Product,
                  .dtype = dtype,
                  .axes = result,
                  .attributes = compiler::ReducedAxes{over}},
                 operands);
}

}  // namespace

Value matmul(const Value& a, const Value& b, const Axes& result) {
  return addProduct({a, b}, result);
}

Value matmul(const Value& a, const Value& b, const Value& bias, const Axes& result) {
  return addProduct({a, b, bias}, result);
}

Value ops::inChunks(const Value& product) {
  const auto& graph = compiler::GraphAccess::graph(product);
  if (!graph || (*graph)[compiler::GraphAccess::node(graph, product)].op != Op::Product) {
    refuse("inChunks: takes the result of a matmul");
  }
  graph->nodes[compiler::GraphAccess::node(graph, product)].inChunks = true;
  return product;
}

}  // namespace nvfuser_bench
