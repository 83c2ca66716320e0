#include "baselines/gated_activation.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "baselines/bias_gelu.h"

namespace nvfuser_bench {

Tensors baselines::swiGlu(const Tensors& inputs) { return {at::silu(inputs[0]).mul(inputs[1])}; }

Tensors baselines::geGlu(const Tensors& inputs) {
  return {at::gelu(inputs[0], "tanh").mul(inputs[1])};
}

Tensors references::swiGlu(const Tensors& inputs) {
  return {inputs[0].sigmoid().mul(inputs[0]).mul(inputs[1])};
}

Tensors references::geGlu(const Tensors& inputs) { return {geluTanh(inputs[0]).mul(inputs[1])}; }

}  // namespace nvfuser_bench
