#include "baselines/attention.h"

#include <ATen/ops/_scaled_dot_product_cudnn_attention.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

namespace nvfuser_bench {

namespace {

// As [batch, 1, 1, key]: whether each key lies before its sequence's length.
at::Tensor presentKeys(const at::Tensor& k, const at::Tensor& lengths) {
  return at::arange(k.size(2), lengths.options()).lt(lengths.view({-1, 1, 1, 1}));
}

}  // namespace

Tensors baselines::attention(const Tensors& inputs, bool isCausal, double dropout) {
  return {at::scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], {}, dropout, isCausal)};
}

Tensors baselines::attentionCudnn(const Tensors& inputs, bool isCausal, double dropout) {
  return {std::get<0>(at::_scaled_dot_product_cudnn_attention(
      inputs[0], inputs[1], inputs[2], {}, /*compute_log_sumexp=*/inputs[0].requires_grad(),
      dropout, isCausal))};
}

Tensors baselines::groupedAttention(const Tensors& inputs) {
  return {at::scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], {}, 0,
                                           /*is_causal=*/true, {}, /*enable_gqa=*/true)};
}

Tensors baselines::decoding(const Tensors& inputs) {
  return {at::scaled_dot_product_attention(inputs[0].unsqueeze(2), inputs[1], inputs[2],
                                           presentKeys(inputs[1], inputs[3]), 0,
                                           /*is_causal=*/false, {}, /*enable_gqa=*/true)
              .squeeze(2)};
}

Tensors references::attention(const Tensors& inputs, bool isCausal, double dropout) {
  at::Tensor scores = inputs[0].div(std::sqrt(inputs[0].size(3))).matmul(inputs[1].mT());
  if (isCausal) {
    scores.masked_fill_(scores.new_ones({scores.size(2), scores.size(3)}, c10::kBool).triu_(1),
                        -INFINITY);
  }
  const at::Tensor powers = scores.sub_(scores.detach().amax(3, true)).exp_();
  const at::Tensor kept = dropout > 0 ? powers.mul(inputs[3]) : powers;
  return {kept.matmul(inputs[2]).div(powers.sum(3, true).mul(1 - dropout))};
}

Tensors references::groupedAttention(const Tensors& inputs) {
  const int64_t group = inputs[0].size(1) / inputs[1].size(1);
  return attention(
      {inputs[0], inputs[1].repeat_interleave(group, 1), inputs[2].repeat_interleave(group, 1)},
      /*isCausal=*/true, 0);
}

// What lies past a length has no effect, even if it is NaN, and no keys at all give zeros.
Tensors references::decoding(const Tensors& inputs) {
  const at::Tensor q = inputs[0].unflatten(1, {inputs[1].size(1), -1});
  const at::Tensor absent = presentKeys(inputs[1], inputs[3]).logical_not();
  const at::Tensor scores = q.div(std::sqrt(q.size(3))).matmul(inputs[1].mT());
  const at::Tensor weights =
      scores.masked_fill(absent, -INFINITY).softmax(3).masked_fill(absent, 0);
  return {weights.matmul(inputs[2].masked_fill(absent.mT(), 0)).flatten(1, 2)};
}

}  // namespace nvfuser_bench
