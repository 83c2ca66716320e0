#pragma once

#include "baselines/tensors.h"
#include "fusions/compiler/executor/backend.h"
#include "fusions/optimizers.h"

namespace nvfuser_bench::training {

enum class OptimizerKind { None, Sgd, AdamW, Lamb };

constexpr double kSgdRate = 0.01;
constexpr AdamOptions kAdamW{
    .rate = 1e-3, .beta1 = 0.9, .beta2 = 0.999, .eps = 1e-8, .decay = 0.01};
constexpr AdamOptions kLamb{.rate = 1e-3, .beta1 = 0.9, .beta2 = 0.999, .eps = 1e-6, .decay = 0.01};
constexpr double kLambMaxNorm = 1;  // of all gradients together

// Changes the parameters that it was made with, in place. AdamW and LAMB need those of one type.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // May overwrite the gradients. Changes nothing where `overflowed`, a float32 scalar, is given and
  // is not 0.
  virtual void update(const Tensors& gradients, const at::Tensor& overflowed) = 0;
};

// LibTorch's fused and foreach operators.
std::unique_ptr<Optimizer> makeLibTorchOptimizer(OptimizerKind kind, const Tensors& parameters);
// Plain operators, for a device that has none of those.
std::unique_ptr<Optimizer> makePrimitiveOptimizer(OptimizerKind kind, const Tensors& parameters);
// Generated kernels.
std::unique_ptr<Optimizer> makeFusedOptimizer(OptimizerKind kind, const Tensors& parameters,
                                              compiler::Backend& backend);

// The running means of gradients and of their squares.
struct Moments {
  explicit Moments(const Tensors& parameters) {
    for (const at::Tensor& parameter : parameters) {
      first.push_back(parameter.new_zeros(parameter.sizes()));
      second.push_back(parameter.new_zeros(parameter.sizes()));
    }
  }

  Tensors first;
  Tensors second;
};

inline at::Tensor zeroBeside(const at::Tensor& tensor) {
  return tensor.new_zeros({}, at::TensorOptions(c10::kFloat));
}

}  // namespace nvfuser_bench::training
