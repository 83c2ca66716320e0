#include "fusions/compiler/executor/autograd_executor.h"

#include <torch/csrc/autograd/custom_function.h>

#include "base/errors.h"
#include "fusions/compiler/executor/executor.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/compiler/passes/differentiate.h"

namespace nvfuser_bench::compiler {

using torch::autograd::AutogradContext;
using Tensors = std::vector<at::Tensor>;

struct AutogradExecutor::Passes {
  Passes(const Graph& graph, const std::vector<int>& wanted, Backend& backend)
      : derivative(wanted.empty() ? std::nullopt : differentiate(graph, wanted)),
        inputCount(graph.inputs.size()),
        outputCount(graph.outputs.size()),
        isRandom(anyOf(graph.nodes, [](const Node& node) { return node.op == Op::Random; })),
        forward_(derivative ? derivative->forward : graph, backend) {
    if (derivative) {
      backward_.emplace(derivative->backward, backend);
    }
  }

  Tensors forward(const Tensors& inputs, std::optional<Seed> seed) {
    const std::lock_guard lock(mutex_);
    return forward_.run(inputs, seed);
  }

  Tensors backward(const Tensors& inputs, std::optional<Seed> seed) {
    const std::lock_guard lock(mutex_);
    return backward_->run(inputs, seed);
  }

  const std::optional<Derivative> derivative;
  const size_t inputCount;
  const size_t outputCount;
  const bool isRandom;  // a fusion without dropout must leave LibTorch's generator as it is

 private:
  std::mutex mutex_;
  Executor forward_;
  std::optional<Executor> backward_;
};

namespace {

struct ForwardCall : torch::CustomClassHolder {
  std::shared_ptr<AutogradExecutor::Passes> passes;
  std::optional<Seed> seed;
};

}  // namespace

// Profilers show this name for the backward pass.
struct FusionNode : torch::autograd::Function<FusionNode> {
  static Tensors forward(AutogradContext* context, at::TensorList inputs,
                         const std::shared_ptr<AutogradExecutor::Passes>& passes) {
    const auto call = c10::make_intrusive<ForwardCall>();
    call->passes = passes;
    call->seed = passes->isRandom ? std::optional(drawSeed()) : std::nullopt;
    const Derivative& derivative = *passes->derivative;
    Tensors outputs = passes->forward(inputs.vec(), call->seed);
    context->save_for_backward(
        derivative.backwardInputs(inputs.vec(), outputs, Tensors(derivative.seeded.size())));
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    outputs.resize(passes->outputCount);
    return outputs;
  }

  static Tensors backward(AutogradContext* context, const Tensors& incoming) {
    if (c10::GradMode::is_enabled()) {
      refuse("a fusion's backward pass cannot itself be differentiated; drop create_graph");
    }
    const auto call =
        c10::static_intrusive_pointer_cast<ForwardCall>(context->saved_data["call"].toCapsule());
    const Derivative& derivative = *call->passes->derivative;
    Tensors inputs = context->get_saved_variables();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (const auto [kind, index] = derivative.origins[i]; kind == Origin::Kind::Gradient) {
        inputs[i] = incoming[index];
      }
    }
    Tensors found = call->passes->backward(inputs, call->seed);
    Tensors gradients(call->passes->inputCount + 1);  // one for each argument of forward()
    for (size_t i = 0; i < found.size(); ++i) {
      gradients[derivative.differentiated[i]] = std::move(found[i]);
    }
    return gradients;
  }
};

std::shared_ptr<AutogradExecutor::Passes> AutogradExecutor::passesFor(
    const std::vector<int>& wanted) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Passes>& passes = passes_[wanted];
  if (!passes) {
    passes = std::make_shared<Passes>(graph_, wanted, backend_);
  }
  return passes;
}

Tensors AutogradExecutor::run(const Tensors& inputs) {
  checkInputs(graph_, inputs, deviceOf(backend_));
  std::vector<int> wanted;
  for (int index = 0; index < std::ssize(inputs) && c10::GradMode::is_enabled(); ++index) {
    if (inputs[index].requires_grad()) {
      wanted.push_back(index);
    }
  }
  const auto updated = mapped(
      graph_.updates, [&](const Update& update) { return indexOf(graph_.inputs, update.input); });
  for (const int index : updated) {
    if (contains(wanted, index)) {
      refuse("input '", graph_[graph_.inputs[index]].name,
             "' is updated in place, so it cannot require a gradient");
    }
  }

  const std::shared_ptr<Passes> passes = passesFor(wanted);
  Tensors outputs;
  if (passes->derivative) {
    outputs = FusionNode::apply(at::TensorList(inputs), passes);
  } else {
    const c10::NoGradGuard withoutHistory;
    outputs = passes->forward(inputs, std::nullopt);
  }
  // Lets autograd raise its usual error if another node has saved an updated input's old value.
  for (const int index : updated) {
    torch::autograd::impl::bump_version(inputs[index]);
  }
  return outputs;
}

}  // namespace nvfuser_bench::compiler
