// The inputs are x and the bias.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors biasGelu(const Tensors& inputs);
Tensors biasGeluTanh(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors biasGelu(const Tensors& inputs);
Tensors biasGeluTanh(const Tensors& inputs);
at::Tensor geluTanh(const at::Tensor& x);
}  // namespace references

}  // namespace nvfuser_bench
