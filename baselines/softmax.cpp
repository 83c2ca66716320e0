#include "baselines/softmax.h"

#include "baselines/dropout.h"

namespace nvfuser_bench {

namespace {

constexpr double kScale = 0.125;
constexpr double kDropout = 0.1;

at::Tensor maskedScores(const Tensors& inputs) {
  return inputs[1].unsqueeze(1).unsqueeze(1).add(inputs[0], kScale);
}

at::Tensor plainSoftmax(const at::Tensor& x, int64_t dimension) {
  const at::Tensor exponential = x.sub(x.detach().amax(dimension, true)).exp();
  return exponential.mul(exponential.sum(dimension, true).reciprocal());
}

}  // namespace

Tensors baselines::softmaxInner(const Tensors& inputs) { return {inputs[0].softmax(1)}; }
Tensors baselines::softmaxOuter(const Tensors& inputs) { return {inputs[0].softmax(0)}; }

Tensors baselines::scaleMaskSoftmaxDropout(const Tensors& inputs) {
  const auto [y, mask] = baselines::dropoutAndMask(maskedScores(inputs).softmax(3), kDropout);
  return {y, mask};
}

Tensors references::softmaxInner(const Tensors& inputs) { return {plainSoftmax(inputs[0], 1)}; }
Tensors references::softmaxOuter(const Tensors& inputs) { return {plainSoftmax(inputs[0], 0)}; }

Tensors references::scaleMaskSoftmax(const Tensors& inputs) {
  return {plainSoftmax(maskedScores(inputs), 3)};
}

Tensors references::scaleMaskSoftmaxDropout(const Tensors& inputs) {
  return {plainSoftmax(maskedScores(inputs), 3).mul(inputs[2]).div(1 - kDropout)};
}

}  // namespace nvfuser_bench
