#include "utils/operation/binding.h"

#include <c10/core/AutogradState.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench {

using compiler::Graph;

namespace {

Tensors joined(Tensors first, const Tensors& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Returns the fusion's inputs, with copies of those that it updates. The untimed forward pass of a
// backward row must not change the case's inputs.
Tensors forwardInputs(const Graph& fusion, const Tensors& inputs) {
  Tensors own(inputs.begin(), inputs.begin() + std::ssize(fusion.inputs));
  for (const compiler::Update& update : fusion.updates) {
    at::Tensor& state = own[indexOf(fusion.inputs, update.input)];
    state = state.clone();
  }
  return own;
}

// Returns a graph that outputs only the masks. Computing them in separate kernels lets the check
// run the timed kernels unchanged.
Graph maskGraph(Graph graph) {
  graph.outputs.clear();
  graph.updates.clear();
  for (const compiler::Mask& mask : graph.masks) {
    const compiler::Node bits{.op = compiler::Op::Cast,
                              .operands = {mask.passes},
                              .dtype = DataType::Bool,
                              .axes = graph[mask.passes].axes};
    graph.outputs.push_back({"mask", graph.add(bits)});
  }
  return graph;
}

// Runs the backward pass on the calling thread. Autograd's GPU thread would keep the gradients
// alive briefly after returning. They would then be freed during the next call, and hide that
// call's memory from peak_bytes.
Tensors gradientsOnThisThread(const Tensors& roots, const Tensors& leaves, const Tensors& seeds) {
  c10::AutogradState& state = c10::AutogradState::get_tls_state();
  const auto restore = c10::make_scope_exit([&, before = state.get_multithreading_enabled()] {
    state.set_multithreading_enabled(before);
  });
  state.set_multithreading_enabled(false);
  return torch::autograd::grad(roots, leaves, seeds, /*retain_graph=*/true);
}

Binding bindAutograd(const Operation& operation, const Implementation& forward,
                     const Tensors& inputs) {
  const compiler::Derivative& derivative = operation.derivative.value();
  const auto gradients = inputs.begin() + std::ssize(operation.fusion.inputs);
  Tensors arguments = forwardInputs(operation.fusion, inputs);
  Tensors leaves;
  for (const int index : derivative.differentiated) {
    leaves.push_back(arguments[index] = arguments[index].detach().requires_grad_());
  }
  const Tensors returned =
      forward(joined(arguments, {gradients + std::ssize(derivative.seeded), inputs.end()}));
  const auto outputs = std::ssize(operation.fusion.outputs);
  if (std::ssize(returned) < outputs) {
    refuse("it returned ", returned.size(), " tensors, but the fusion has ", outputs, " outputs");
  }

  Tensors roots;
  Tensors seeds;
  for (int i = 0; i < std::ssize(derivative.seeded); ++i) {
    if (const at::Tensor& output = returned[derivative.seeded[i]]; output.requires_grad()) {
      roots.push_back(output);
      seeds.push_back(gradients[i]);
    }
  }
  if (roots.empty()) {
    refuse("a backward row needs outputs that autograd can differentiate");
  }
  Tensors masks(returned.begin() + outputs, returned.end());
  for (at::Tensor& mask : masks) {
    mask = mask.detach();
  }
  const auto call = [=] { return gradientsOnThisThread(roots, leaves, seeds); };
  return {call, [=] { return joined(call(), masks); }};
}

}  // namespace

Binding bindLibTorch(const Operation& operation, const Implementation& forward,
                     const Tensors& inputs) {
  if (operation.derivative) {
    return bindAutograd(operation, forward, inputs);
  }
  const auto call = [=] { return forward(inputs); };
  return {call, call};
}

FusedVariant::FusedVariant(const Operation& operation, compiler::Backend& backend)
    : operation_(operation),
      timed_(operation.derivative ? lowerBackward(*operation.derivative) : lower(operation.fusion),
             backend) {
  if (operation.derivative) {
    forward_.emplace(operation.derivative->forward, backend, /*mayTune=*/false);
  }
  if (!operation.fusion.masks.empty()) {
    masks_.emplace(maskGraph(operation.timedGraph()), backend, /*mayTune=*/false);
  }
}

Binding FusedVariant::bind(const Tensors& inputs) {
  const compiler::Seed seed = compiler::drawSeed();
  const Tensors arguments =
      forward_ ? operation_.backwardInputs(
                     inputs, forward_->run(forwardInputs(operation_.fusion, inputs), seed))
               : inputs;
  const compiler::Plan& plan = timed_.planFor(arguments);
  label_ = plan.label();
  tuning_ = plan.tuning;
  const auto callWithMasks = [=, this] {
    // The masks come first, because the timed kernels may update their inputs.
    const Tensors masks = masks_ ? masks_->run(arguments, seed) : Tensors();
    return joined(timed_.run(arguments, seed), masks);
  };
  // A forward pass draws a new mask each time, as its baseline does.
  const auto timedSeed = forward_ ? std::optional(seed) : std::nullopt;
  return {[=, this] { return timed_.run(arguments, timedSeed); }, callWithMasks};
}

}  // namespace nvfuser_bench
