// The inputs are x and the weight. A layer norm also takes its bias, and biasDropoutAddLayerNorm
// then takes the bias of x and the residual. addRmsNorm takes x, the residual and the weight.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors layerNorm(const Tensors& inputs);
Tensors rmsNorm(const Tensors& inputs);
Tensors addRmsNorm(const Tensors& inputs);
Tensors rmsNormQuant(const Tensors& inputs);
Tensors biasDropoutAddLayerNorm(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors layerNorm(const Tensors& inputs);
Tensors rmsNorm(const Tensors& inputs);
Tensors addRmsNorm(const Tensors& inputs);
Tensors rmsNormQuant(const Tensors& inputs);
Tensors biasDropoutAddLayerNorm(const Tensors& inputs);
Tensors biasAddLayerNorm(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
