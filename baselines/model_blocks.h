// The models' blocks through ATen. Each takes its activations, and then its parameters in the order
// of use. None reads a batch size or a sequence length, so one TorchScript trace serves them all.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench::baselines {

struct ModelOptions {
  double dropout = 0;
  // Imitates autocast on a device that lacks it: matrix products get this type, and norms float32.
  std::optional<c10::ScalarType> productType{};

  at::Tensor forProduct(const at::Tensor& x) const { return productType ? x.to(*productType) : x; }
};

at::Tensor residualSum(const Tensors& inputs, const ModelOptions& options);
at::Tensor batchNormSum(const Tensors& inputs, const ModelOptions& options);
at::Tensor maskedAttention(const Tensors& inputs, const ModelOptions& options);
at::Tensor geluFeedForward(const Tensors& inputs, const ModelOptions& options);
at::Tensor embeddingNorm(const Tensors& inputs, const ModelOptions& options);
at::Tensor maskedWordLoss(const Tensors& inputs, const ModelOptions& options);
at::Tensor nextSentenceLoss(const Tensors& inputs, const ModelOptions& options);

}  // namespace nvfuser_bench::baselines
