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
constexpr double kLambMaxNorm = 1;  // LAMB clips the norm of all gradients together to this.

// Updates, in place, the parameters that it was made with. For AdamW and LAMB they must all have
// one type.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // May overwrite the gradients. `overflowed` is undefined or a float32 scalar, and the update is
  // skipped if it is non-zero.
  virtual void update(const Tensors& gradients, const at::Tensor& overflowed) = 0;
};

// This optimizer uses LibTorch's fused and foreach operators.
std::unique_ptr<Optimizer> makeLibTorchOptimizer(OptimizerKind kind, const Tensors& parameters);
// This one uses only elementary operators, for the lazy device, which has no fused ones.
std::unique_ptr<Optimizer> makePrimitiveOptimizer(OptimizerKind kind, const Tensors& parameters);
// This one uses this project's generated kernels.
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
