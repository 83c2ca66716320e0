#pragma once

#include <ATen/ops/empty_like.h>
#include <ATen/ops/native_dropout.h>

namespace nvfuser_bench::baselines {

// The steps that at::dropout takes on each device, which also give its mask. On a CPU, the backward
// pass of native_dropout would be slower.
inline std::tuple<at::Tensor, at::Tensor> dropoutAndMask(const at::Tensor& x, double p) {
  if (x.is_cuda()) {
    return at::native_dropout(x, p, /*train=*/true);
  }
  const at::Tensor noise = at::empty_like(x).bernoulli_(1 - p).div_(1 - p);
  return {x.mul(noise), noise};
}

}  // namespace nvfuser_bench::baselines
