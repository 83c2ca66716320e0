#include "baselines/llama_layer.h"

#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>

#include "baselines/attention.h"
#include "baselines/rope.h"

namespace nvfuser_bench {

namespace {

// The operators of LlamaRMSNorm in Hugging Face's transformers, which works in fp32 or wider.
at::Tensor llamaNorm(const at::Tensor& x, const at::Tensor& weight) {
  const at::Tensor wide = x.to(c10::promoteTypes(x.scalar_type(), c10::kFloat));
  return weight.mul(wide.mul(wide.pow(2).mean(-1, true).add(1e-6).rsqrt()).to(x.scalar_type()));
}

// Those of LlamaDecoderLayer.
Tensors llamaLayerWith(const Tensors& inputs, Tensors (*rope)(const Tensors&),
                       Tensors (*attention)(const Tensors&)) {
  const at::Tensor& x = inputs[0];
  const at::Tensor normalised = llamaNorm(x, inputs[3]);
  const auto intoHeads = [&](const at::Tensor& weight) {
    return at::linear(normalised, weight.flatten(0, -2)).unflatten(2, {-1, weight.size(-2)});
  };
  const Tensors rotated = rope({intoHeads(inputs[4]), intoHeads(inputs[5]), inputs[1], inputs[2]});
  const at::Tensor context = attention({rotated[0].transpose(1, 2), rotated[1].transpose(1, 2),
                                        intoHeads(inputs[6]).transpose(1, 2)})[0];
  const at::Tensor attended =
      x.add(at::linear(context.transpose(1, 2).flatten(2), inputs[7].flatten(1)));

  const at::Tensor hidden = llamaNorm(attended, inputs[8]);
  const at::Tensor gated =
      at::silu(at::linear(hidden, inputs[9])).mul(at::linear(hidden, inputs[10]));
  return {attended.add(at::linear(gated, inputs[11]))};
}

}  // namespace

Tensors baselines::llamaLayer(const Tensors& inputs) {
  return llamaLayerWith(inputs, baselines::rope, baselines::groupedAttention);
}

Tensors references::llamaLayer(const Tensors& inputs) {
  return llamaLayerWith(inputs, references::rope, references::groupedAttention);
}

}  // namespace nvfuser_bench
