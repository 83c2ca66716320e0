#include "baselines/layer_norm.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/rms_norm.h>

#include "baselines/dropout.h"

namespace nvfuser_bench {

namespace {

constexpr double kEps = 1e-5;
constexpr double kLlamaEps = 1e-6;
constexpr double kDropout = 0.1;
constexpr int64_t kQuantisedGroup = 128;
constexpr double kLargestE4m3 = 448;
constexpr double kLeastGroupMaximum = 1e-10;

at::Tensor overRootMeanSquare(const at::Tensor& x, double eps) {
  return x.mul(x.square().mean(-1, true).add(eps).rsqrt());
}

}  // namespace

Tensors baselines::layerNorm(const Tensors& inputs) {
  return {at::layer_norm(inputs[0], inputs[1].sizes(), inputs[1], inputs[2], kEps)};
}

Tensors baselines::rmsNorm(const Tensors& inputs) {
  return {at::rms_norm(inputs[0], inputs[1].sizes(), inputs[1], kEps)};
}

Tensors baselines::addRmsNorm(const Tensors& inputs) {
  const at::Tensor added = inputs[0].add(inputs[1]);
  return {at::rms_norm(added, inputs[2].sizes(), inputs[2], kLlamaEps), added};
}

Tensors baselines::rmsNormQuant(const Tensors& inputs) {
  const at::Tensor groups = at::rms_norm(inputs[0], inputs[1].sizes(), inputs[1], kLlamaEps)
                                .unflatten(1, {-1, kQuantisedGroup});
  const at::Tensor scales =
      groups.abs().amax(2).to(c10::kFloat).clamp_min_(kLeastGroupMaximum).div_(kLargestE4m3);
  const at::Tensor values =
      groups.mul(scales.reciprocal().unsqueeze(2)).clamp_(-kLargestE4m3, kLargestE4m3);
  return {values.to(c10::kFloat8_e4m3fn).flatten(1), scales};
}

Tensors baselines::biasDropoutAddLayerNorm(const Tensors& inputs) {
  const auto [dropped, mask] = baselines::dropoutAndMask(inputs[0].add(inputs[3]), kDropout);
  return {layerNorm({dropped.add_(inputs[4]), inputs[1], inputs[2]})[0], mask};
}

Tensors references::rmsNorm(const Tensors& inputs) {
  return {overRootMeanSquare(inputs[0], kEps).mul(inputs[1])};
}

Tensors references::addRmsNorm(const Tensors& inputs) {
  const at::Tensor added = inputs[0].add(inputs[1]);
  return {overRootMeanSquare(added, kLlamaEps).mul(inputs[2]), added};
}

// The values stay unrounded, since a right kernel may round one that is near a tie either way.
Tensors references::rmsNormQuant(const Tensors& inputs) {
  const at::Tensor groups =
      overRootMeanSquare(inputs[0], kLlamaEps).mul(inputs[1]).unflatten(1, {-1, kQuantisedGroup});
  const at::Tensor scales = groups.abs().amax(2).clamp_min(kLeastGroupMaximum).div(kLargestE4m3);
  return {groups.div(scales.unsqueeze(2)).flatten(1), scales};
}

Tensors references::layerNorm(const Tensors& inputs) {
  return {rmsNorm({inputs[0].sub(inputs[0].mean(-1, true)), inputs[1]})[0].add(inputs[2])};
}

Tensors references::biasAddLayerNorm(const Tensors& inputs) {
  return layerNorm({inputs[0].add(inputs[3]).add(inputs[4]), inputs[1], inputs[2]});
}

Tensors references::biasDropoutAddLayerNorm(const Tensors& inputs) {
  const at::Tensor dropped = inputs[0].add(inputs[3]).mul(inputs[5]).div(1 - kDropout);
  return layerNorm({dropped.add(inputs[4]), inputs[1], inputs[2]});
}

}  // namespace nvfuser_bench
