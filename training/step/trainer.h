#pragma once

#include "training/engines/engine.h"
#include "training/optimizers/loss_scaler.h"

namespace nvfuser_bench::training {

// A lazy engine computes only what is still referred to when the step ends.
struct PassResults {
  at::Tensor output;
  Tensors inputs;  // some with a gradient
};

// Adds the gradients, times the scalar `factor` if that is given, to the parameters'.
PassResults forwardAndBackward(Engine& engine, const Tensors& parameters, const Batch& batch,
                               const at::Tensor& factor);

// A model's parameters in training under one engine.
class Trainer {
 public:
  Trainer(Engine& engine, const Tensors& weights, OptimizerKind optimizer,
          int64_t accumulationSteps);

  // One batch, forward and backward. If it `updates`, the gradients so far are then used up.
  void step(const Batch& batch, bool updates);
  void dropGradients();

  const Tensors& parameters() const { return parameters_; }
  const std::optional<LossScaler>& scaler() const { return scaler_; }

 private:
  // Returns the gradients that nothing has used.
  Tensors update();
  void placeFactor();

  Engine& engine_;
  Tensors parameters_;
  Tensors trained_;  // the parameters that take a gradient
  Tensors narrow_;   // those of them that have a float32 master copy
  Tensors masters_;
  std::unique_ptr<Optimizer> optimizer_;
  std::optional<LossScaler> scaler_;
  int64_t accumulationSteps_;
  at::Tensor factor_;  // of each step's gradients, unless that is 1
};

}  // namespace nvfuser_bench::training
