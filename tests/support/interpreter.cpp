#include "tests/support/interpreter.h"

#include <map>

#include "base/algorithms.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench {

using compiler::Node;
using compiler::NodeId;
using compiler::Op;

namespace {

at::Tensor applyPointwise(std::string_view name, const Tensors& operands) {
  using X = const Tensors&;
  static const std::map<std::string_view, at::Tensor (*)(X)> kOps{
      {"add", [](X x) { return x[0].add(x[1]); }},
      {"sub", [](X x) { return x[0].sub(x[1]); }},
      {"mul", [](X x) { return x[0].mul(x[1]); }},
      {"div", [](X x) { return x[0].div(x[1]); }},
      {"neg", [](X x) { return x[0].neg(); }},
      {"sqrt", [](X x) { return x[0].sqrt(); }},
      {"rsqrt", [](X x) { return x[0].rsqrt(); }},
      {"square", [](X x) { return x[0].square(); }},
      {"abs", [](X x) { return x[0].abs(); }},
      {"exp", [](X x) { return x[0].exp(); }},
      {"log", [](X x) { return x[0].log(); }},
      {"tanh", [](X x) { return x[0].tanh(); }},
      {"normal_cdf", [](X x) { return x[0].mul(M_SQRT1_2).erf().add(1).div(2); }},
      {"detach", [](X x) { return x[0].detach(); }},
      {"equal", [](X x) { return x[0].eq(x[1]).to(c10::kDouble); }},
      {"maximum", [](X x) { return x[0].maximum(x[1]); }},
      {"greater", [](X x) { return x[0].gt(x[1]).to(c10::kDouble); }},
      {"where", [](X x) { return x[1].where(x[0].ne(0), x[2]); }},
  };
  return kOps.at(name)(operands);
}

const std::vector<std::string> kExactOps{"greater", "equal", "where", "maximum", "max", "detach"};

class Interpreter {
 public:
  Interpreter(const compiler::Graph& graph, const Tensors& inputs, double noise)
      : graph_(graph), inputs_(inputs), extents_(compiler::extentsOf(graph, inputs)) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const std::optional<at::Tensor> given = masked(id);
      values_.push_back(given ? *given : evaluate(id));
      if (noise > 0 && !graph[id].operands.empty() && !contains(kExactOps, opName(graph[id]))) {
        at::Tensor& value = values_.back();
        const at::Tensor errors = value.new_empty(value.sizes()).normal_(0, noise);
        value = value.mul(errors.add(1));
        value = value.add(errors.mul(scaleOfAbsoluteError(graph[id])));
      }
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

  at::Tensor reduce(const Node& node) const {
    const at::Tensor x =
        aligned(node.operands[0], unionOf(node.axes, node.over)).flatten(std::ssize(node.axes));
    switch (node.op) {
      case Op::Sum:
        return x.sum(-1);
      case Op::Max:
        return x.amax(-1);
      case Op::Mean:
        return x.mean(-1);
      default:
        return x.sub(x.mean(-1, true)).square().mean(-1);
    }
  }

  at::Tensor multiply(const Node& node) const {
    const Axes all = unionOf(node.axes, node.over);
    at::Tensor terms = aligned(node.operands[0], all).mul(aligned(node.operands[1], all));
    terms = terms.unsqueeze(-1).flatten(std::ssize(node.axes)).sum(-1);
    return node.operands.size() > 2 ? terms.add(aligned(node.operands[2], node.axes)) : terms;
  }

  // Some results are accurate only beside their terms, however near zero they come.
  at::Tensor scaleOfAbsoluteError(const Node& node) const {
    if (node.op != Op::Sum && node.op != Op::Mean) {
      return number(opName(node) == "normal_cdf" ? 1 : 0);
    }
    const at::Tensor terms = aligned(node.operands[0], unionOf(node.axes, node.over));
    const at::Tensor squares = terms.detach().flatten(std::ssize(node.axes)).square();
    return (node.op == Op::Sum ? squares.sum(-1) : squares.mean(-1).div(4)).sqrt();
  }

  // The value of a dropout's mask or of a ReLU, by the masks that follow the inputs.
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
    if (node.isReduction()) {
      return reduce(node);
    }
    if (node.op == Op::Product) {
      return multiply(node);
    }
    if (node.isView()) {
      const at::Tensor& whole = values_[node.operands[0]];
      const int along = indexOf(graph_[node.operands[0]].axes, node.over[0]);
      return node.op == Op::Rename ? whole
                                   : whole.select(along, static_cast<int64_t>(node.constant));
    }
    Tensors operands;
    for (const NodeId operand : node.operands) {
      operands.push_back(aligned(operand, node.axes));
    }
    switch (node.op) {
      case Op::Input:
        return inputs_[indexOf(graph_.inputs, id)].to(c10::kDouble).clone();
      case Op::Constant:
        return number(node.constant);
      case Op::Count:
        return number(static_cast<double>(extents_.count(node.over)));
      case Op::Position:
        return number(1).expand(extents_.sizes(node.axes)).cumsum(0).sub(1);
      case Op::Random:
        return number(0).expand(extents_.sizes(node.axes));
      case Op::Cast: {  // rounds the value, but not its gradient
        const at::Tensor fixed = operands[0].detach();
        const at::Tensor rounded = fixed.to(compiler::scalarType(node.dtype)).to(c10::kDouble);
        return node.dtype == DataType::Bool || !operands[0].requires_grad()
                   ? rounded
                   : rounded.add(operands[0].sub(fixed));
      }
      case Op::Broadcast:
        return operands[0];
      default:
        return applyPointwise(node.pointwise->name, operands);
    }
  }

  const compiler::Graph& graph_;
  const Tensors& inputs_;
  compiler::Extents extents_;
  Tensors values_;
};

}  // namespace

Tensors interpret(const compiler::Graph& graph, const Tensors& inputs, double noise) {
  const Interpreter interpreter(graph, inputs, noise);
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
