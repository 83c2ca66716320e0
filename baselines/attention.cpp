#include "baselines/attention.h"

#include <ATen/ops/_scaled_dot_product_cudnn_attention.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

namespace nvfuser_bench {

Tensors baselines::attention(const Tensors& inputs, bool isCausal, double dropout) {
  return {at::scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], {}, dropout, isCausal)};
}

Tensors baselines::attentionCudnn(const Tensors& inputs, bool isCausal, double dropout) {
  return {std::get<0>(at::_scaled_dot_product_cudnn_attention(
      inputs[0], inputs[1], inputs[2], {}, /*compute_log_sumexp=*/inputs[0].requires_grad(),
      dropout, isCausal))};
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

}  // namespace nvfuser_bench
