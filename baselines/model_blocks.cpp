#include "baselines/model_blocks.h"

#include <ATen/core/Reduction.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/nll_loss.h>
#include <ATen/ops/scaled_dot_product_attention.h>

namespace nvfuser_bench::baselines {

namespace {

class Steps {
 public:
  Steps(const Tensors& inputs, const ModelOptions& options) : inputs_(inputs), options_(options) {}

  const at::Tensor& next() { return inputs_.at(used_++); }

  at::Tensor dropout(const at::Tensor& x) const {
    return at::dropout(x, options_.dropout, /*train=*/true);
  }

  at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) const {
    return at::linear(options_.forProduct(x), options_.forProduct(weight),
                      options_.forProduct(bias));
  }

  at::Tensor linear(const at::Tensor& x) {
    const at::Tensor& weight = next();
    return linear(x, weight, next());
  }

  // Projects x, and returns it as [seq, batch, head, dim].
  at::Tensor intoHeads(const at::Tensor& x) {
    const at::Tensor& weight = next();
    return linear(x, weight.flatten(0, 1), next().flatten())
        .unflatten(2, {weight.size(0), weight.size(1)});
  }

  at::Tensor fromHeads(const at::Tensor& x) {
    const at::Tensor& weight = next();
    return linear(x.flatten(2), weight.flatten(1), next());
  }

  // LibTorch has a fused kernel for attention with dropout only on CUDA. Elsewhere this takes the
  // steps of LibTorch's fallback, but without first widening 16-bit operands.
  at::Tensor attend(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v,
                    const at::Tensor& keyMask) const {
    const at::Tensor mask = keyMask.unsqueeze(1).unsqueeze(1);
    if (q.is_cuda()) {
      const auto byHead = [](const at::Tensor& x) { return x.permute({1, 2, 0, 3}); };
      return at::scaled_dot_product_attention(byHead(q), byHead(k), byHead(v), mask,
                                              options_.dropout)
          .permute({2, 0, 1, 3});
    }
    const auto matrices = [](const at::Tensor& x) { return x.flatten(1, 2).transpose(0, 1); };
    const int64_t heads = q.size(2);
    const at::Tensor scores =
        matrices(q).bmm(matrices(k).transpose(1, 2)).unflatten(0, {-1, heads});
    const at::Tensor weights = mask.add(scores, 1 / std::sqrt(q.size(3))).softmax(-1);
    return dropout(weights)
        .flatten(0, 1)
        .bmm(matrices(v))
        .transpose(0, 1)
        .unflatten(1, {-1, heads});
  }

  at::Tensor norm(const at::Tensor& x) {
    const at::Tensor& weight = next();
    return at::layer_norm(widened(x), weight.sizes(), weight, next(), /*eps=*/1e-12);
  }

  at::Tensor crossEntropy(const at::Tensor& logits, const at::Tensor& labels) const {
    const at::Tensor rows = widened(logits).flatten(0, -2);
    constexpr int64_t kIgnored = -1;
    // Both branches compute the same. On CUDA, autocast inserts a cast between the two steps of
    // cross_entropy_loss, which a trace of that single call would miss.
    return (rows.is_cuda()
                ? at::nll_loss(rows.log_softmax(1, rows.scalar_type()), labels.flatten(), {},
                               at::Reduction::Mean, kIgnored)
                : at::cross_entropy_loss(rows, labels.flatten(), {}, at::Reduction::Mean, kIgnored))
        .to(c10::kFloat);
  }

 private:
  at::Tensor widened(const at::Tensor& x) const {
    return options_.productType ? x.to(c10::kFloat) : x;
  }

  const Tensors& inputs_;
  const ModelOptions& options_;
  size_t used_ = 0;
};

// Returns the sum as float32. An fp16 tensor is summed straight into that type, since its total
// could overflow.
at::Tensor total(const at::Tensor& x) {
  return x.scalar_type() == c10::kHalf ? x.sum(c10::kFloat) : x.sum().to(c10::kFloat);
}

}  // namespace

at::Tensor residualSum(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const at::Tensor& x = steps.next();
  return total(steps.linear(x).relu().add(x));
}

at::Tensor batchNormSum(const Tensors& inputs, const ModelOptions& /*options*/) {
  return total(at::batch_norm(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4],
                              /*training=*/true, /*momentum=*/0.1, /*eps=*/1e-5,
                              /*cudnn_enabled=*/true)
                   .relu());
}

at::Tensor maskedAttention(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const at::Tensor& x = steps.next();
  const at::Tensor& mask = steps.next();
  const at::Tensor q = steps.intoHeads(x);
  const at::Tensor k = steps.intoHeads(x);
  const at::Tensor v = steps.intoHeads(x);
  return steps.norm(x.add(steps.dropout(steps.fromHeads(steps.attend(q, k, v, mask)))));
}

at::Tensor geluFeedForward(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const at::Tensor& x = steps.next();
  return steps.norm(x.add(steps.dropout(steps.linear(at::gelu(steps.linear(x))))));
}

at::Tensor embeddingNorm(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const Tensors ids{steps.next(), steps.next(), steps.next()};
  const at::Tensor words = at::embedding(steps.next(), ids[0]);
  const at::Tensor kinds = at::embedding(steps.next(), ids[1]);
  const at::Tensor positions = at::embedding(steps.next(), ids[2]);
  return steps.dropout(steps.norm(words.add(kinds).add(positions.unsqueeze(1))));
}

at::Tensor maskedWordLoss(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const at::Tensor& x = steps.next();
  const at::Tensor& labels = steps.next();
  return steps.crossEntropy(steps.linear(steps.norm(at::gelu(steps.linear(x)))), labels);
}

at::Tensor nextSentenceLoss(const Tensors& inputs, const ModelOptions& options) {
  Steps steps(inputs, options);
  const at::Tensor& x = steps.next();
  const at::Tensor& labels = steps.next();
  return steps.crossEntropy(steps.linear(steps.linear(x).tanh()), labels);
}

}  // namespace nvfuser_bench::baselines
