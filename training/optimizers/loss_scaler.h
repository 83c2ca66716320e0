#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench::training {

// Dynamic loss scaling with the rule of PyTorch's GradScaler. Its state stays on the device, so the
// host never waits for it.
class LossScaler {
 public:
  static constexpr double kFirstScale = 65536;
  static constexpr int64_t kGrowthInterval = 2000;

  explicit LossScaler(c10::Device device, int64_t growthInterval = kGrowthInterval);

  const at::Tensor& scale() const { return scale_; }
  int64_t overflows() const { return overflows_.item<int64_t>(); }

  // Halves the scale after an overflow, and doubles it after an interval without one.
  void update(const at::Tensor& overflowed);

 private:
  int64_t growthInterval_;
  at::Tensor scale_;
  at::Tensor updatesSinceChange_;
  at::Tensor overflows_;
};

}  // namespace nvfuser_bench::training
