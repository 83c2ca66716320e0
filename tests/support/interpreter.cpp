#include "tests/support/interpreter.h"

#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include "base/algorithms.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench {

using compiler::Node;
using compiler::NodeId;
using compiler::Op;
using compiler::PointwiseOp;

namespace {

at::Tensor normalCdfOf(const at::Tensor& x) { return x.mul(M_SQRT1_2).erf().add(1).div(2); }

at::Tensor evaluatePointwise(PointwiseOp function, const Tensors& x) {
  switch (function) {
    case PointwiseOp::Add:
      return x[0].add(x[1]);
    case PointwiseOp::Sub:
      return x[0].sub(x[1]);
    case PointwiseOp::Mul:
      return x[0].mul(x[1]);
    case PointwiseOp::Div:
      return x[0].div(x[1]);
    case PointwiseOp::Neg:
      return x[0].neg();
    case PointwiseOp::Sqrt:
      return x[0].sqrt();
    case PointwiseOp::Rsqrt:
      return x[0].rsqrt();
    case PointwiseOp::FiniteRsqrt:
      return x[0].rsqrt().where(x[0].isfinite(), NAN);
    case PointwiseOp::Square:
      return x[0].square();
    case PointwiseOp::Abs:
      return x[0].abs();
    case PointwiseOp::Exp:
      return x[0].exp();
    case PointwiseOp::Log:
      return x[0].log();
    case PointwiseOp::Tanh:
      return x[0].tanh();
    case PointwiseOp::Sin:
      return x[0].sin();
    case PointwiseOp::Cos:
      return x[0].cos();
    case PointwiseOp::Pow:
      return x[0].pow(x[1]);
    case PointwiseOp::NormalCdf:
      return normalCdfOf(x[0]);
    case PointwiseOp::GeluSlope:
      return normalCdfOf(x[0]).add(x[0].mul(x[0].square().div(-2).exp()).div(std::sqrt(2 * M_PI)));
    case PointwiseOp::Detach:
      return x[0].detach();
    case PointwiseOp::Equal:
      return x[0].eq(x[1]).to(c10::kDouble);
    case PointwiseOp::Maximum:
      return x[0].maximum(x[1]);
    case PointwiseOp::Greater:
      return x[0].gt(x[1]).to(c10::kDouble);
    case PointwiseOp::Where:
      return x[1].where(x[0].ne(0), x[2]);
    case PointwiseOp::Fma:
      return x[0].mul(x[1]).add(x[2]);
  }
  throw std::logic_error("no such pointwise operator");
}

Axes withReplaced(Axes axes, const std::string& axis, const Axes& replacement) {
  axes.insert(axes.erase(std::ranges::find(axes, axis)), replacement.begin(), replacement.end());
  return axes;
}

class Interpreter {
 public:
  Interpreter(const compiler::Graph& graph, const Tensors& inputs)
      : graph_(graph), inputs_(inputs), extents_(compiler::extentsOf(graph, inputs)) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const std::optional<at::Tensor> given = masked(id);
      values_.push_back(given ? *given : evaluate(id));
    }
  }

  Tensors reluOperands;

  // The value of `id` with exactly `axes`.
  at::Tensor aligned(NodeId id, const Axes& axes) const {
    at::Tensor value = values_[id];
    const Axes have = unionOf(graph_[id].axes, axes);
    while (value.dim() < std::ssize(have)) {
      value = value.unsqueeze(-1);
    }
    std::vector<int64_t> order;
    for (const std::string& axis : axes) {
      order.push_back(indexOf(have, axis));
    }
    return value.permute(order).expand(extents_.sizes(axes));
  }

 private:
  at::Tensor number(double value) const { return inputs_[0].new_full({}, value, c10::kDouble); }

  // The operand of a reduction, with all reduced axes flattened into its last dimension.
  at::Tensor termsOf(const Node& node) const {
    return aligned(node.operands[0], unionOf(node.axes, node.reducedAxes()))
        .flatten(std::ssize(node.axes));
  }

  Tensors operandsWith(const Node& node, const Axes& axes) const {
    return mapped(node.operands, [&](NodeId operand) { return aligned(operand, axes); });
  }

  // 1 / (1 + exp(x)) is taken as a sigmoid. Step by step, its gradient is NaN once exp overflows.
  at::Tensor pointwise(const Node& node) const {
    const auto isOneAnd = [&](const Node& each, PointwiseOp function) {
      return each.is(function) && graph_[each.operands[0]].isConstant(1);
    };
    if (isOneAnd(node, PointwiseOp::Div) && isOneAnd(graph_[node.operands[1]], PointwiseOp::Add)) {
      if (const Node& term = graph_[graph_[node.operands[1]].operands[1]];
          term.is(PointwiseOp::Exp)) {
        return aligned(term.operands[0], node.axes).neg().sigmoid();
      }
    }
    return evaluatePointwise(node.get<PointwiseOp>(), operandsWith(node, node.axes));
  }

  // Rounds the value, but not its gradient.
  at::Tensor rounded(const Node& cast) const {
    const at::Tensor x = aligned(cast.operands[0], cast.axes);
    const at::Tensor fixed = x.detach();
    const at::Tensor result = fixed.to(compiler::scalarType(cast.dtype)).to(c10::kDouble);
    return compiler::isFloating(cast.dtype) && x.requires_grad() ? result.add(x.sub(fixed))
                                                                 : result;
  }

  at::Tensor multiply(const Node& node) const {
    const Axes all = unionOf(node.axes, node.reducedAxes());
    at::Tensor terms = aligned(node.operands[0], all).mul(aligned(node.operands[1], all));
    terms = terms.unsqueeze(-1).flatten(std::ssize(node.axes)).sum(-1);
    return node.operands.size() > 2 ? terms.add(aligned(node.operands[2], node.axes)) : terms;
  }

  // Returns the indices with `axes`, and where they are in range. The others are made 0.
  std::pair<at::Tensor, at::Tensor> indicesOf(const Node& node, const Axes& axes,
                                              const std::string& along) const {
    const at::Tensor indices = aligned(node.operands[1], axes).detach().to(c10::kLong);
    const at::Tensor isInRange = indices.ge(0).logical_and(indices.lt(extents_[along]));
    return {indices.mul(isInRange), isInRange};
  }

  at::Tensor gathered(const Node& node) const {
    const std::string& axis = node.get<compiler::Along>().axis;
    const auto [indices, isInRange] = indicesOf(node, node.axes, axis);
    const Axes others = without(graph_[node.operands[0]].axes, {axis});
    const at::Tensor table = aligned(node.operands[0], unionOf(others, {axis}));
    c10::List<std::optional<at::Tensor>> places;
    for (const std::string& other : others) {
      compiler::Sizes along(node.axes.size(), 1);
      along[indexOf(node.axes, other)] = extents_[other];
      places.push_back(at::arange(extents_[other], indices.options()).view(along));
    }
    places.push_back(indices);
    return table.index(places).where(isInRange, 0);
  }

  at::Tensor scattered(const Node& node) const {
    const auto& [summed, axis] = node.get<compiler::Scattering>();
    const Axes others = without(node.axes, {axis});
    const auto [indices, isInRange] = indicesOf(node, unionOf(others, summed), axis);
    const at::Tensor terms = aligned(node.operands[0], unionOf(others, summed)).where(isInRange, 0);
    return terms.new_zeros(extents_.sizes(unionOf(others, {axis})))
        .scatter_add(-1, indices.flatten(std::ssize(others)), terms.flatten(std::ssize(others)))
        .movedim(-1, indexOf(node.axes, axis));
  }

  // If `id` is a dropout's mask or a ReLU, returns its value under the mask that the caller passed
  // after the graph's inputs.
  std::optional<at::Tensor> masked(NodeId id) {
    for (size_t i = 0; i < graph_.masks.size(); ++i) {
      const auto& [passes, keepRate] = graph_.masks[i];
      const at::Tensor& mask = inputs_.at(graph_.inputs.size() + i);
      if (keepRate && id == passes) {
        return mask.to(c10::kDouble);
      }
      if (!keepRate && id == graph_[passes].operands[0]) {
        reluOperands.push_back(values_[graph_[id].operands[0]]);
        return reluOperands.back().where(mask, 0);
      }
    }
    return std::nullopt;
  }

  at::Tensor evaluate(NodeId id) const {
    const Node& node = graph_[id];
    switch (node.op) {
      case Op::Input:
        return inputs_[indexOf(graph_.inputs, id)].to(c10::kDouble).clone();
      case Op::Constant:
        return number(node.get<compiler::Number>().value);
      case Op::Count:
        return number(static_cast<double>(extents_.count(node.get<compiler::CountedAxes>().axes)));
      case Op::Position:
        return number(1).expand(extents_.sizes(node.axes)).cumsum(0).sub(1);
      case Op::Random:  // Only a dropout's mask uses it, and masked() replaces that.
        return number(0).expand(extents_.sizes(node.axes));
      case Op::Cast:
        return rounded(node);
      case Op::Pointwise:
        return pointwise(node);
      case Op::Broadcast:
        return aligned(node.operands[0], node.axes);
      case Op::Rename:
        return values_[node.operands[0]];
      case Op::Select: {
        const auto& [axis, index] = node.get<compiler::Part>();
        const NodeId whole = node.operands[0];
        return values_[whole].select(indexOf(graph_[whole].axes, axis), index);
      }
      case Op::Stack: {
        const std::string& axis = node.get<compiler::Along>().axis;
        return at::stack(operandsWith(node, without(node.axes, {axis})), indexOf(node.axes, axis));
      }
      case Op::Split:
        return values_[node.operands[0]].reshape(extents_.sizes(node.axes));
      case Op::Slice: {
        const auto& [pieces, index] = node.get<compiler::Piece>();
        const NodeId whole = node.operands[0];
        return values_[whole].split_with_sizes(extents_.sizes(pieces.parts),
                                               indexOf(graph_[whole].axes, pieces.whole))[index];
      }
      case Op::Merge: {
        const auto& [whole, parts] = node.get<compiler::Factors>();
        return aligned(node.operands[0], withReplaced(node.axes, whole, parts))
            .reshape(extents_.sizes(node.axes));
      }
      case Op::Concatenate: {
        const auto& [whole, parts] = node.get<compiler::Pieces>();
        Tensors pieces;
        for (size_t i = 0; i < parts.size(); ++i) {
          pieces.push_back(aligned(node.operands[i], withReplaced(node.axes, whole, {parts[i]})));
        }
        return at::cat(pieces, indexOf(node.axes, whole));
      }
      case Op::Product:
        return multiply(node);
      case Op::Sum:
        return termsOf(node).sum(-1);
      case Op::Max:
        return termsOf(node).amax(-1);
      case Op::Mean:
        return termsOf(node).mean(-1);
      case Op::Variance: {
        const at::Tensor x = termsOf(node);
        // The gradient through the mean is zero, and kernels leave it out, as ATen does. In a trial
        // it would cancel the mean's rounding error, which every such kernel has.
        return x.sub(x.mean(-1, true).detach()).square().mean(-1);
      }
      case Op::Gather:
        return gathered(node);
      case Op::ScatterAdd:
        return scattered(node);
      case Op::Digit:  // Only passes create these.
      case Op::OnlineMax:
      case Op::OnlineSum:
      case Op::PartialSum:
        break;
    }
    throwUnexpected(node.op, "the interpreter");
  }

  const compiler::Graph& graph_;
  const Tensors& inputs_;
  compiler::Extents extents_;
  Tensors values_;
};

}  // namespace

Tensors interpret(const compiler::Graph& graph, const Tensors& inputs) {
  const Interpreter interpreter(graph, inputs);
  for (const compiler::Update& update : graph.updates) {
    inputs[indexOf(graph.inputs, update.input)].copy_(
        interpreter.aligned(update.value, graph[update.input].axes).detach());
  }
  Tensors outputs;
  for (const compiler::Output& output : graph.outputs) {
    outputs.push_back(interpreter.aligned(output.value, graph[output.value].axes));
  }
  outputs.insert(outputs.end(), interpreter.reluOperands.begin(), interpreter.reluOperands.end());
  return outputs;
}

}  // namespace nvfuser_bench
