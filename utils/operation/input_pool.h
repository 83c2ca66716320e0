#pragma once

#include <ATen/core/Tensor.h>

#include "utils/operation/input_layout.h"

namespace nvfuser_bench {

// Applies `change` to the tensor. ATen has no arithmetic on the 8-bit types, so they are changed in
// float32, and then clamped to their range.
void changeInPlace(const at::Tensor& tensor, const std::function<void(const at::Tensor&)>& change);

// Makes seeded inputs by repeating one stretch of random numbers, which is many times faster than
// drawing each. A case gets the same values on every device, whatever ran before it.
class InputPool {
 public:
  explicit InputPool(c10::Device device);

  // Makes every tensor of Operation::inputs(). `inputs` describes only the fusion's own.
  Tensors make(const Operation& operation, const std::vector<Input>& inputs) const;

  // Writes other values of the same distributions into tensors that make() returned. Draw 0 gives
  // the values that they had at first.
  void refill(const Tensors& tensors, const Operation& operation, const std::vector<Input>& inputs,
              int draw) const;

 private:
  void fill(const at::Tensor& tensor, const Input& input, int64_t position, bool isGradient,
            int draw) const;

  at::Tensor normal_;
  at::Tensor uniform_;
};

}  // namespace nvfuser_bench
