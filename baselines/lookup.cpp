#include "baselines/lookup.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/embedding_bag.h>

namespace nvfuser_bench {

Tensors baselines::embedding(const Tensors& inputs) {
  return {at::embedding(inputs[0], inputs[1])};
}

Tensors baselines::moeCombine(const Tensors& inputs) {
  return {at::embedding(inputs[0], inputs[1]).mul(inputs[2].unsqueeze(2)).sum(1)};
}

Tensors baselines::moeCombineAsBags(const Tensors& inputs) {
  constexpr int64_t kSum = 0;
  const at::Tensor& places = inputs[1];
  const at::Tensor starts = at::arange(0, places.numel(), places.size(1), places.options());
  return {std::get<0>(at::embedding_bag(inputs[0], places.flatten(), starts,
                                        /*scale_grad_by_freq=*/false, kSum, /*sparse=*/false,
                                        inputs[2].flatten()))};
}

Tensors references::embedding(const Tensors& inputs) {
  return {inputs[0].index_select(0, inputs[1].flatten()).unflatten(0, inputs[1].sizes())};
}

Tensors references::moeCombine(const Tensors& inputs) {
  return {embedding(inputs)[0].mul(inputs[2].unsqueeze(2)).sum(1)};
}

}  // namespace nvfuser_bench
