#include "training/step/trainer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/full.h>
#include <ATen/record_function.h>

#include "base/algorithms.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {

namespace {

Tensors widened(const Tensors& tensors) {
  return mapped(tensors, [](const at::Tensor& each) { return each.to(c10::kFloat); });
}

}  // namespace

PassResults forwardAndBackward(Engine& engine, const Tensors& parameters, const Batch& batch,
                               const at::Tensor& factor) {
  PassResults results{{}, batch.inputs};
  for (at::Tensor& input : results.inputs) {
    if (input.requires_grad()) {
      // A new leaf, or the gradients of all steps would add up.
      input = input.detach().requires_grad_();
    }
  }
  {
    RECORD_USER_SCOPE("forward");
    results.output = engine.forward(parameters, results.inputs);
  }
  RECORD_USER_SCOPE("backward");
  const bool hasBoth = batch.gradient.defined() && factor.defined();
  results.output.backward(hasBoth            ? batch.gradient.mul(factor)
                          : factor.defined() ? factor
                                             : batch.gradient);
  return results;
}

Trainer::Trainer(Engine& engine, const Tensors& weights, OptimizerKind optimizer,
                 int64_t accumulationSteps)
    : engine_(engine),
      parameters_(placeParameters(engine, weights)),
      trained_(parameters_),
      accumulationSteps_(accumulationSteps) {
  std::erase_if(trained_, [](const at::Tensor& parameter) { return !parameter.requires_grad(); });
  const c10::NoGradGuard withoutHistory;
  const Precision& precision = engine.setup().precision;
  if (optimizer != OptimizerKind::None) {
    const Tensors updated = precision.keepsMasterWeights() ? widened(trained_) : trained_;
    for (size_t i = 0; i < trained_.size(); ++i) {
      if (updated[i].scalar_type() != trained_[i].scalar_type()) {
        narrow_.push_back(trained_[i]);
        masters_.push_back(updated[i]);
      }
    }
    optimizer_ = engine.makeOptimizer(optimizer, updated);
  }
  if (precision.scalesLoss) {
    scaler_.emplace(engine.hardware());
  }
  placeFactor();
  engine.endStep();
}

// Copies the gradients' factor to the engine's device. This is done only when it may have changed,
// because the lazy device waits for a scalar's value.
void Trainer::placeFactor() {
  if (scaler_ || accumulationSteps_ > 1) {
    const at::Tensor scale = scaler_ ? scaler_->scale() : at::full({}, 1, c10::kFloat);
    factor_ = engine_.place(scale.div(accumulationSteps_));
  }
}

void Trainer::step(const Batch& batch, bool updates) {
  const PassResults results = forwardAndBackward(engine_, parameters_, batch, factor_);
  const Tensors unused = updates ? update() : Tensors();
  engine_.endStep();
}

void Trainer::dropGradients() {
  for (const at::Tensor& parameter : trained_) {
    parameter.mutable_grad().reset();
  }
}

Tensors Trainer::update() {
  RECORD_USER_SCOPE("optimizer");
  const c10::NoGradGuard withoutHistory;
  Tensors gradients = mapped(trained_, [](const at::Tensor& each) { return each.grad(); });
  dropGradients();
  if (scaler_ || !masters_.empty()) {
    gradients = widened(gradients);
  }
  at::Tensor overflowed;
  if (scaler_) {
    overflowed = engine_.unscale(gradients, scaler_->scale());
    scaler_->update(overflowed);
    placeFactor();
  }
  if (!optimizer_) {
    return gradients;
  }
  optimizer_->update(gradients, overflowed);
  if (!masters_.empty()) {
    engine_.assign(narrow_, masters_);
  }
  return {};
}

}  // namespace nvfuser_bench::training
