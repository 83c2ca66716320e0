#include "baselines/rope.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/rms_norm.h>

namespace nvfuser_bench {

namespace {

constexpr double kHeadNormEps = 1e-6;

}  // namespace

// The operators of apply_rotary_pos_emb in Hugging Face's transformers, whose tables hold each
// column twice.
Tensors baselines::rope(const Tensors& inputs) {
  const auto doubled = [](const at::Tensor& table) {
    return at::cat({table.detach(), table.detach()}, -1).unsqueeze(1);
  };
  const at::Tensor cosines = doubled(inputs[2]);
  const at::Tensor sines = doubled(inputs[3]);
  const auto rotated = [&](const at::Tensor& x) {
    const int64_t half = x.size(-1) / 2;
    const at::Tensor quarterTurn = at::cat({x.slice(-1, half).neg(), x.slice(-1, 0, half)}, -1);
    return x.mul(cosines).add(quarterTurn.mul(sines));
  };
  return {rotated(inputs[0]), rotated(inputs[1])};
}

Tensors baselines::qkNormRope(const Tensors& inputs) {
  const auto normalised = [](const at::Tensor& x, const at::Tensor& weight) {
    return at::rms_norm(x, weight.sizes(), weight, kHeadNormEps);
  };
  return rope(
      {normalised(inputs[0], inputs[4]), normalised(inputs[1], inputs[5]), inputs[2], inputs[3]});
}

Tensors references::rope(const Tensors& inputs) {
  const at::Tensor cosines = inputs[2].detach().unsqueeze(1);
  const at::Tensor sines = inputs[3].detach().unsqueeze(1);
  const auto rotated = [&](const at::Tensor& x) {
    const Tensors halves = x.chunk(2, -1);
    return at::cat({halves[0].mul(cosines).sub(halves[1].mul(sines)),
                    halves[1].mul(cosines).add(halves[0].mul(sines))},
                   -1);
  };
  return {rotated(inputs[0]), rotated(inputs[1])};
}

Tensors references::qkNormRope(const Tensors& inputs) {
  const auto normalised = [](const at::Tensor& x, const at::Tensor& weight) {
    return x.div(x.square().mean(-1, true).add(kHeadNormEps).sqrt()).mul(weight);
  };
  return rope(
      {normalised(inputs[0], inputs[4]), normalised(inputs[1], inputs[5]), inputs[2], inputs[3]});
}

}  // namespace nvfuser_bench
