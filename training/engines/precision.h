#pragma once

#include "utils/options/options.h"

namespace nvfuser_bench::training {

struct Precision {
  DataType model = DataType::Float;
  DataType input = model;
  bool scalesLoss = input == DataType::Half;

  bool autocasts() const { return model != input; }
  // Whether the optimizer updates float32 copies of the parameters. fp16 needs them because the
  // squares of its gradients underflow. Any 16-bit type needs them with loss scaling, whose
  // gradients are unscaled in float32.
  bool keepsMasterWeights() const {
    return model == DataType::Half || (model != DataType::Float && scalesLoss);
  }

  // Returns the suffix of row names: fp32, fp16, bf16, amp or amp_bf16. _scaled or _unscaled
  // follows if loss scaling differs from the type's default.
  std::string name() const;
};

// Refuses flags that conflict.
Precision choosePrecision(const TrainingOptions& options);

}  // namespace nvfuser_bench::training
