#pragma once

#include "training/engines/engine.h"
#include "training/optimizers/loss_scaler.h"

namespace nvfuser_bench::training {

// The caller must hold these until the step ends, since the lazy engine computes only tensors that
// are still referenced.
struct PassResults {
  at::Tensor output;
  Tensors inputs;  // Those that require a gradient now have one.
};

// Runs one batch, and adds its gradients to the parameters'. They are multiplied by the scalar
// `factor` if that is defined.
PassResults forwardAndBackward(Engine& engine, const Tensors& parameters, const Batch& batch,
                               const at::Tensor& factor);

// Trains a model under one engine. It owns the parameters, the optimizer and the loss scaler.
class Trainer {
 public:
  Trainer(Engine& engine, const Tensors& weights, OptimizerKind optimizer,
          int64_t accumulationSteps);

  // Runs one batch forward and backward. If `updates` is set, it then applies and clears the
  // accumulated gradients.
  void step(const Batch& batch, bool updates);
  void dropGradients();

  const Tensors& parameters() const { return parameters_; }
  const std::optional<LossScaler>& scaler() const { return scaler_; }

 private:
  // Returns the gradients if there is no optimizer, so that the lazy engine still computes them.
  Tensors update();
  void placeFactor();

  Engine& engine_;
  Tensors parameters_;
  Tensors trained_;  // The parameters that take a gradient.
  Tensors narrow_;   // Those of trained_ that have a float32 copy in masters_.
  Tensors masters_;
  std::unique_ptr<Optimizer> optimizer_;
  std::optional<LossScaler> scaler_;
  int64_t accumulationSteps_;
  at::Tensor factor_;  // Multiplies each step's gradients. Undefined if it would be 1.
};

}  // namespace nvfuser_bench::training
