#include "baselines/batch_norm.h"

#include <ATen/ops/cudnn_batch_norm.h>
#include <ATen/ops/native_batch_norm.h>

namespace nvfuser_bench {

namespace {

constexpr double kMomentum = 0.1;
constexpr double kEps = 1e-5;

// Returns the output twice, since it is positive exactly where the ReLU's mask must be.
Tensors withRelu(const at::Tensor& operand) { return {operand.relu_(), operand}; }

Tensors addRelu(const at::Tensor& normalised, const at::Tensor& residual) {
  return withRelu(normalised.add_(residual));
}

at::Tensor perChannel(const at::Tensor& values) { return values.view({1, -1, 1, 1}); }

}  // namespace

// at::batch_norm chooses between the native and the cuDNN kernel by its own rules. Calling each by
// name ensures that a row runs the kernel that its label says.

Tensors baselines::batchNorm(const Tensors& inputs) {
  return {std::get<0>(at::native_batch_norm(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4],
                                            /*training=*/true, kMomentum, kEps))};
}

Tensors baselines::batchNormCudnn(const Tensors& inputs) {
  return {std::get<0>(at::cudnn_batch_norm(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4],
                                           /*training=*/true, kMomentum, kEps))};
}

Tensors baselines::batchNormAddRelu(const Tensors& inputs) {
  return addRelu(batchNorm(inputs)[0], inputs[5]);
}

Tensors baselines::batchNormAddReluCudnn(const Tensors& inputs) {
  return addRelu(batchNormCudnn(inputs)[0], inputs[5]);
}

Tensors baselines::batchNormEval(const Tensors& inputs) {
  return withRelu(std::get<0>(at::native_batch_norm(
      inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], /*training=*/false, kMomentum, kEps)));
}

Tensors baselines::batchNormEvalCudnn(const Tensors& inputs) {
  return withRelu(std::get<0>(at::cudnn_batch_norm(
      inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], /*training=*/false, kMomentum, kEps)));
}

Tensors references::batchNormEval(const Tensors& inputs) {
  const at::Tensor scale = inputs[1].div(inputs[4].add(kEps).sqrt());
  const at::Tensor operand =
      inputs[0].sub(perChannel(inputs[3])).mul(perChannel(scale)).add(perChannel(inputs[2]));
  return {operand.mul(inputs[5]), operand};
}

Tensors references::batchNormAddRelu(const Tensors& inputs) {
  const at::Tensor operand = batchNorm(inputs)[0].add_(inputs[5]);
  return {operand.mul(inputs[6]), operand};
}

Tensors references::batchNorm(const Tensors& inputs) {
  const at::Tensor& x = inputs[0];
  const auto count = static_cast<double>(x.size(0) * x.size(2) * x.size(3));

  const at::Tensor mean = x.sum({0, 2, 3}).div(count);
  const at::Tensor centred = x.sub(perChannel(mean));
  const at::Tensor squares = centred.square().sum({0, 2, 3});
  inputs[3].lerp_(mean.detach(), kMomentum);
  inputs[4].lerp_(squares.detach().div(count - 1), kMomentum);

  const at::Tensor scale = inputs[1].div(squares.div(count).add(kEps).sqrt());
  return {centred.mul(perChannel(scale)).add_(perChannel(inputs[2]))};
}

}  // namespace nvfuser_bench
