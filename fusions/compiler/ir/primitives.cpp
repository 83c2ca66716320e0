// The primitives of the public language. Most of them check their arguments and add one node.
#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench {

using compiler::addNode;
using compiler::applyPointwise;
using compiler::Graph;
using compiler::GraphAccess;
using compiler::Node;
using compiler::Op;
using compiler::PointwiseOp;

namespace {

std::shared_ptr<Graph> graphOf(std::string_view operation, const std::vector<Value>& operands) {
  for (const Value& operand : operands) {
    if (GraphAccess::graph(operand)) {
      return GraphAccess::graph(operand);
    }
  }
  refuse(operation, ": needs a tensor, not only numbers");
}

// Returns `axes` in the order that `x` has them, so that simplify() sees equal reductions as equal.
Axes axesWithin(std::string_view operation, const Value& x, const Axes& axes) {
  if (axes.empty() || !isSubset(axes, x.axes())) {
    refuse(operation, ": needs one or more of the axes [", join(x.axes(), ", "), "], not [",
           join(axes, ", "), "]");
  }
  return without(x.axes(), without(x.axes(), axes));
}

Value reduce(Op op, const Value& x, const Axes& axes) {
  const compiler::ReducedAxes reduced{axesWithin(info(op).name, x, axes)};
  return addNode({.op = op, .axes = without(x.axes(), axes), .attributes = reduced}, {x});
}

}  // namespace

Value compiler::addNode(Node node, const std::vector<Value>& operands) {
  const auto graph = graphOf(opName(node), operands);
  for (const Value& operand : operands) {
    node.operands.push_back(GraphAccess::node(graph, operand));
  }
  return GraphAccess::value(graph, graph->add(std::move(node)));
}

Value compiler::applyPointwise(PointwiseOp function, const std::vector<Value>& operands) {
  // The operand with the most axes sets their order.
  Axes axes;
  for (const Value& operand : operands) {
    if (operand.axes().size() > axes.size()) {
      axes = operand.axes();
    }
  }
  for (const Value& operand : operands) {
    axes = unionOf(axes, operand.axes());
  }
  return addNode({.op = Op::Pointwise, .axes = axes, .attributes = function}, operands);
}

void compiler::checkCanBeCopied(const char* operation, const Value& x) {
  if (!isInteger(x.dtype())) {
    return;
  }
  const auto& graph = GraphAccess::graph(x);
  const Node* source = &(*graph)[GraphAccess::node(graph, x)];
  while (source->isView()) {
    source = &(*graph)[source->operands[0]];
  }
  if (source->op == Op::Input) {
    refuse(operation, ": cannot copy the integer input '", source->name,
           "'; cast it to fp32 first, which is exact up to 2^24");
  }
}

Value compiler::namedAfter(const Value& copy, const Value& original) {
  const auto& graph = GraphAccess::graph(copy);
  const std::string name = (*graph)[GraphAccess::node(graph, original)].name;
  return name.empty() ? copy : copy.named(name);
}

Value compiler::randomHalfwords(const Value& like) {
  const auto graph = graphOf("dropout", {like});
  // The node's index is a stream number that no other node has. It is kept as an attribute, so the
  // mask stays the same when passes renumber the nodes.
  const Node node{.op = Op::Random, .axes = like.axes(), .attributes = RandomStream{graph->size()}};
  return GraphAccess::value(graph, graph->add(node));
}

Value compiler::withGradient(const Value& y, const Value& x, const ClosedForm& rule) {
  const auto graph = graphOf("withGradient", {y});
  graph->closedForms[GraphAccess::node(graph, y)] = {GraphAccess::node(graph, x), rule};
  return y;
}

void compiler::declareMask(const Value& passes, std::optional<double> keepRate) {
  const auto graph = graphOf("declareMask", {passes});
  graph->masks.push_back({GraphAccess::node(graph, passes), keepRate});
}

void requireCount(const Value& x, const Axes& axes, int64_t minimum, const std::string& reason) {
  graphOf("requireCount", {x})
      ->requirements.push_back({axesWithin("requireCount", x, axes), minimum, reason});
}

Value count(const Value& x, const Axes& axes) {
  const auto graph = graphOf("count", {x});
  const compiler::CountedAxes counted{axesWithin("count", x, axes)};
  return GraphAccess::value(graph, graph->add({.op = Op::Count, .attributes = counted}));
}

Value position(const Value& x, const std::string& axis) {
  const auto graph = graphOf("position", {x});
  const Node node{.op = Op::Position,
                  .axes = axesWithin("position", x, {axis}),
                  .attributes = compiler::Along{axis}};
  return GraphAccess::value(graph, graph->add(node));
}

Value cast(const Value& x, DataType dtype) {
  if (compiler::isInteger(dtype)) {
    if (x.dtype() == dtype) {
      return x;
    }
    compiler::checkCanBeCopied("cast", x);
  }
  return addNode({.op = Op::Cast, .dtype = dtype, .axes = x.axes()}, {x});
}

Value broadcast(const Value& x, const Axes& axes) {
  const auto graph = graphOf("broadcast", {x});
  compiler::checkCanBeCopied("broadcast", x);
  if (!isSubset(x.axes(), axes) || unionOf({}, axes) != axes) {
    refuse("broadcast: [", join(axes, ", "), "] must hold each of [", join(x.axes(), ", "),
           "], and no axis twice");
  }
  for (const std::string& axis : axes) {
    if (!contains(graph->sizedAxes(), axis)) {
      refuse("broadcast: no input has the axis '", axis, "', so its size is unknown");
    }
  }
  return addNode({.op = Op::Broadcast, .dtype = x.dtype(), .axes = axes}, {x});
}

Value operator+(const Value& a, const Value& b) { return applyPointwise(PointwiseOp::Add, {a, b}); }
Value operator-(const Value& a, const Value& b) { return applyPointwise(PointwiseOp::Sub, {a, b}); }
Value operator*(const Value& a, const Value& b) { return applyPointwise(PointwiseOp::Mul, {a, b}); }
Value operator/(const Value& a, const Value& b) { return applyPointwise(PointwiseOp::Div, {a, b}); }
Value operator-(const Value& x) { return applyPointwise(PointwiseOp::Neg, {x}); }
Value sqrt(const Value& x) { return applyPointwise(PointwiseOp::Sqrt, {x}); }
Value rsqrt(const Value& x) { return applyPointwise(PointwiseOp::Rsqrt, {x}); }
Value square(const Value& x) { return applyPointwise(PointwiseOp::Square, {x}); }
Value abs(const Value& x) { return applyPointwise(PointwiseOp::Abs, {x}); }
Value exp(const Value& x) { return applyPointwise(PointwiseOp::Exp, {x}); }
Value log(const Value& x) { return applyPointwise(PointwiseOp::Log, {x}); }
Value tanh(const Value& x) { return applyPointwise(PointwiseOp::Tanh, {x}); }
Value normalCdf(const Value& x) { return applyPointwise(PointwiseOp::NormalCdf, {x}); }
Value detach(const Value& x) { return applyPointwise(PointwiseOp::Detach, {x}); }
Value equal(const Value& a, const Value& b) { return applyPointwise(PointwiseOp::Equal, {a, b}); }
Value maximum(const Value& a, const Value& b) {
  return applyPointwise(PointwiseOp::Maximum, {a, b});
}
Value operator>(const Value& a, const Value& b) {
  return applyPointwise(PointwiseOp::Greater, {a, b});
}

Value where(const Value& condition, const Value& ifTrue, const Value& ifFalse) {
  return applyPointwise(PointwiseOp::Where, {condition, ifTrue, ifFalse});
}

Value sum(const Value& x, const Axes& axes) { return reduce(Op::Sum, x, axes); }
Value max(const Value& x, const Axes& axes) { return reduce(Op::Max, x, axes); }

MeanAndVariance meanAndVariance(const Value& x, const Axes& axes) {
  return {reduce(Op::Mean, x, axes), reduce(Op::Variance, x, axes)};
}

}  // namespace nvfuser_bench
