#include "baselines/cross_entropy.h"

#include <ATen/core/Reduction.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/linear.h>

namespace nvfuser_bench {

Tensors baselines::crossEntropy(const Tensors& inputs) {
  const at::Tensor& logits = inputs[0];
  const at::Tensor& labels = inputs[1];
  if (logits.is_cuda() || logits.scalar_type() == c10::kFloat) {
    return {at::cross_entropy_loss(logits, labels, {}, at::Reduction::Mean, kIgnoredLabel)};
  }
  // On a CPU, ATen adds up the rows' losses in their own type. That overflows fp16 from about 5,000
  // rows on, so they are added in float32 here.
  const at::Tensor losses =
      at::cross_entropy_loss(logits, labels, {}, at::Reduction::None, kIgnoredLabel);
  return {losses.sum(c10::kFloat).div(labels.ne(kIgnoredLabel).sum()).to(logits.scalar_type())};
}

Tensors baselines::linearCrossEntropy(const Tensors& inputs) {
  return crossEntropy({at::linear(inputs[0], inputs[1]), inputs[2]});
}

Tensors references::crossEntropy(const Tensors& inputs) {
  const at::Tensor isIgnored = inputs[1].eq(baselines::kIgnoredLabel);
  const at::Tensor labelled = inputs[0].gather(1, inputs[1].masked_fill(isIgnored, 0).unsqueeze(1));
  const at::Tensor losses = inputs[0].logsumexp(1).sub(labelled.squeeze(1));
  return {losses.masked_fill(isIgnored, 0).sum().div(countLabels(inputs))};
}

Tensors references::linearCrossEntropy(const Tensors& inputs) {
  return crossEntropy({inputs[0].mm(inputs[1].t()), inputs[2]});
}

int64_t references::countLabels(const Tensors& inputs) {
  return inputs.back().ne(baselines::kIgnoredLabel).sum().item<int64_t>();
}

}  // namespace nvfuser_bench
