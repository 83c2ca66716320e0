// Variants whose forward pass is right, but whose gradients or masks are not.
#include "baselines/batch_norm.h"
#include "baselines/layer_norm.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

// Returns a tensor that equals `value`, but whose gradient flows through `path`.
at::Tensor withGradientOf(const at::Tensor& value, const at::Tensor& path) {
  return value.detach().add(path.sub(path.detach()));
}

Implementation scalingGradient(int input, double factor) {
  return [=](Tensors inputs) {
    inputs[input] = withGradientOf(inputs[input], inputs[input].mul(factor));
    return baselines::biasDropoutAddLayerNorm(inputs);
  };
}

Tensors otherMask(const Tensors& inputs) {
  const Tensors first = baselines::biasDropoutAddLayerNorm(inputs);
  return {withGradientOf(first[0], baselines::biasDropoutAddLayerNorm(inputs)[0]), first[1]};
}

// The result agrees with the mask, but the mask drops nothing.
Tensors keepsAll(Tensors inputs) {
  inputs.push_back(inputs[0].new_ones(inputs[0].sizes(), c10::kBool));
  return {references::biasDropoutAddLayerNorm(inputs)[0], inputs.back()};
}

// The result agrees with the mask, but the mask lets negative values through.
Tensors noRelu(const Tensors& inputs) {
  const at::Tensor y = baselines::batchNorm(inputs)[0].add(inputs[5]);
  return {y, y.new_ones(y.sizes())};
}

// The gradient wrongly treats the mean and the variance as constants.
Tensors skipsStatistics(const Tensors& inputs) {
  const at::Tensor x = inputs[0].to(c10::kFloat);
  const at::Tensor scale = x.detach().var(1, /*unbiased=*/false, true).add(1e-5).rsqrt();
  const at::Tensor y = x.sub(x.detach().mean(1, true)).mul(scale).mul(inputs[1]).add(inputs[2]);
  return {y.to(inputs[0].scalar_type())};
}

NVFUSER_BENCHMARK_VARIANT(BiasDropoutAddLayerNorm_BWD_fp32, HalvedResidual,
                          scalingGradient(4, 0.5));
NVFUSER_BENCHMARK_VARIANT(BiasDropoutAddLayerNorm_BWD_fp32, ZeroWeight, scalingGradient(1, 0));
NVFUSER_BENCHMARK_VARIANT(BiasDropoutAddLayerNorm_BWD_fp32, OtherMask, otherMask);
NVFUSER_BENCHMARK_VARIANT(BiasDropoutAddLayerNorm_BWD_fp32, KeepsAll, keepsAll);
NVFUSER_BENCHMARK_VARIANT(ResNet_BnAddRelu_BWD_fp16, NoRelu, noRelu);
NVFUSER_BENCHMARK_VARIANT(LayerNorm_BWD_bf16, SkipsStatistics, skipsStatistics);

}  // namespace
}  // namespace nvfuser_bench
