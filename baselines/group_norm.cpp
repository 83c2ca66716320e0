#include "baselines/group_norm.h"

#include <ATen/ops/group_norm.h>
#include <ATen/ops/silu.h>

namespace nvfuser_bench {

namespace {

constexpr int64_t kGroups = 32;
constexpr double kGroupNormEps = 1e-6;

}  // namespace

Tensors baselines::groupNorm(const Tensors& inputs) {
  return {at::silu(at::group_norm(inputs[0], kGroups, inputs[1], inputs[2], kGroupNormEps))};
}

Tensors references::groupNorm(const Tensors& inputs) {
  const at::Tensor x = inputs[0].reshape({inputs[0].size(0), kGroups, -1});
  const at::Tensor centred = x.sub(x.mean(-1, true));
  const at::Tensor normalised =
      centred.div(centred.square().mean(-1, true).add(kGroupNormEps).sqrt());
  const at::Tensor z = normalised.view(inputs[0].sizes())
                           .mul(inputs[1].view({-1, 1, 1}))
                           .add(inputs[2].view({-1, 1, 1}));
  return {z.sigmoid().mul(z)};
}

}  // namespace nvfuser_bench
