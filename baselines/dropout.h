#pragma once

#include <ATen/ops/empty_like.h>
#include <ATen/ops/native_dropout.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

namespace nvfuser_bench::baselines {

// Makes the calls that at::dropout makes on each device, but also returns the mask. A CPU avoids
// native_dropout, whose backward pass is slower there. A peer's tracer gets that operator on every
// device, since a user's dropout() becomes it under torch.compile.
inline std::tuple<at::Tensor, at::Tensor> dropoutAndMask(const at::Tensor& x, double p) {
  if (x.is_cuda() || c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::PreDispatch)) {
    return at::native_dropout(x, p, /*train=*/true);
  }
  const at::Tensor noise = at::empty_like(x).bernoulli_(1 - p).div_(1 - p);
  return {x.mul(noise), noise};
}

}  // namespace nvfuser_bench::baselines
