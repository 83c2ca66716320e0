// The blocks of the models through ATen. Each takes its sources, and then its parameters in the
// order of use. No size of a source is read, so one trace serves every batch and length.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench::baselines {

struct ModelOptions {
  double dropout = 0;
  // Stands in for autocast on a device without it: products take this type, and norms float32.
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
