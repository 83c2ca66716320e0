#pragma once

#include "utils/options/options.h"

namespace nvfuser_bench::training {

struct Precision {
  DataType model = DataType::Float;
  DataType input = model;
  bool scalesLoss = input == DataType::Half;

  bool autocasts() const { return model != input; }
  // The squares of fp16 gradients underflow, and so would unscaled 16-bit gradients.
  bool keepsMasterWeights() const {
    return model == DataType::Half || (model != DataType::Float && scalesLoss);
  }

  // In row names: fp32, fp16, bf16, amp or amp_bf16, and then any unusual choice of scaling.
  std::string name() const;
};

// Refuses flags that conflict.
Precision choosePrecision(const TrainingOptions& options);

}  // namespace nvfuser_bench::training
