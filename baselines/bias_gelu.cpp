#include "baselines/bias_gelu.h"

#include <ATen/ops/gelu.h>

namespace nvfuser_bench {

Tensors baselines::biasGelu(const Tensors& inputs) { return {at::gelu(inputs[0].add(inputs[1]))}; }

Tensors references::biasGelu(const Tensors& inputs) {
  const at::Tensor x = inputs[0].add(inputs[1]);
  return {x.mul(M_SQRT1_2).erf().add(1).mul(x).mul(0.5)};
}

Tensors baselines::biasGeluTanh(const Tensors& inputs) {
  return {at::gelu(inputs[0].add(inputs[1]), "tanh")};
}

at::Tensor references::geluTanh(const at::Tensor& x) {
  return x.add(x.pow(3), 0.044715).mul(std::sqrt(M_2_PI)).tanh().add(1).mul(x).mul(0.5);
}

Tensors references::biasGeluTanh(const Tensors& inputs) {
  return {geluTanh(inputs[0].add(inputs[1]))};
}

}  // namespace nvfuser_bench
