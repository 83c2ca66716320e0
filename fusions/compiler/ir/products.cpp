// Matrix products, and the views that feed them.
#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench {

using compiler::addNode;
using compiler::GraphAccess;
using compiler::Op;

namespace {

constexpr int kMaxParts = 64;

void checkHasAxis(const char* operation, const Value& x, const std::string& axis) {
  if (!contains(x.axes(), axis)) {
    refuse(operation, ": '", axis, "' is none of the axes [", join(x.axes(), ", "), "]");
  }
}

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

Value product(std::vector<Value> operands, const Axes& result) {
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

Value matmul(const Value& a, const Value& b, const Axes& result) { return product({a, b}, result); }

Value matmul(const Value& a, const Value& b, const Value& bias, const Axes& result) {
  return product({a, b, bias}, result);
}

Value renamed(const Value& x, const std::string& from, const std::string& to) {
  checkHasAxis("renamed", x, from);
  compiler::checkName(to);
  Axes axes = x.axes();
  if (contains(axes, to)) {
    refuse("renamed: [", join(axes, ", "), "] already has the axis '", to, "'");
  }
  axes[indexOf(axes, from)] = to;
  appendUnique(GraphAccess::graph(x)->sameSizes, std::pair(from, to));
  return compiler::namedAfter(addNode({.op = Op::Rename,
                                       .dtype = x.dtype(),
                                       .axes = axes,
                                       .attributes = compiler::Renaming{from, to}},
                                      {x}),
                              x);
}

std::vector<Value> unbind(const Value& x, const std::string& axis, int parts) {
  checkHasAxis("unbind", x, axis);
  if (parts < 1 || parts > kMaxParts) {
    refuse("unbind: takes 1 to ", kMaxParts, " parts, not ", parts);
  }
  if (const int64_t known = GraphAccess::graph(x)->fixedSizes.emplace(axis, parts).first->second;
      known != parts) {
    refuse("unbind: '", axis, "' cannot have both ", known, " and ", parts, " parts");
  }
  std::vector<Value> values;
  values.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    values.push_back(addNode({.op = Op::Select,
                              .dtype = x.dtype(),
                              .axes = without(x.axes(), {axis}),
                              .attributes = compiler::Part{axis, part}},
                             {x}));
  }
  return values;
}

Value compiler::stack(const std::vector<Value>& parts, const std::string& axis, const Axes& axes) {
  return addNode(
      {.op = Op::Stack, .dtype = parts[0].dtype(), .axes = axes, .attributes = Along{axis}}, parts);
}

}  // namespace nvfuser_bench
