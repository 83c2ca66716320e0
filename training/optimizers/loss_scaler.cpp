#include "training/optimizers/loss_scaler.h"

#include <ATen/ops/_amp_update_scale.h>
#include <ATen/ops/full.h>

namespace nvfuser_bench::training {

LossScaler::LossScaler(c10::Device device, int64_t growthInterval)
    : growthInterval_(growthInterval),
      scale_(at::full({}, kFirstScale, at::device(device).dtype(c10::kFloat))),
      updatesSinceChange_(at::full({}, 0, at::device(device).dtype(c10::kInt))),
      overflows_(at::full({}, 0, scale_.options())) {}

void LossScaler::update(const at::Tensor& overflowed) {
  at::_amp_update_scale_(scale_, updatesSinceChange_, overflowed, /*scale_growth_factor=*/2,
                         /*scale_backoff_factor=*/0.5, growthInterval_);
  overflows_.add_(overflowed);
}

}  // namespace nvfuser_bench::training
