#include "baselines/layer_norm.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/rms_norm.h>

#include "baselines/dropout.h"

namespace nvfuser_bench {

namespace {

constexpr double kEps = 1e-5;
constexpr double kLlamaEps = 1e-6;
constexpr double kDropout = 0.1;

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

Tensors references::layerNorm(const Tensors& inputs) {
  return {rmsNorm({inputs[0].sub(inputs[0].mean(-1, true)), inputs[1]})[0].add(inputs[2])};
}

Tensors references::biasDropoutAddLayerNorm(const Tensors& inputs) {
  const at::Tensor dropped = inputs[0].add(inputs[3]).mul(inputs[5]).div(1 - kDropout);
  return layerNorm({dropped.add(inputs[4]), inputs[1], inputs[2]});
}

}  // namespace nvfuser_bench
