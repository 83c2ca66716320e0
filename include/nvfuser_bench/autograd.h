// Public: calls a fusion from your own LibTorch code. See docs/adding-a-benchmark.md.
#pragma once

#include <ATen/core/Tensor.h>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// A fusion as a differentiable function. Copies share their kernels, and threads may share it.
class FusedFunction {
 public:
  explicit FusedFunction(const Fusion& fusion);

  // Takes the fusion's inputs, all on the CPU or all on one GPU, makes its updates in place, and
  // returns its outputs. The first call with new sizes or strides plans and may compile.
  std::vector<at::Tensor> operator()(const std::vector<at::Tensor>& inputs) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace nvfuser_bench
