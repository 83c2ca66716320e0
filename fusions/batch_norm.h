#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// Batch norm in training mode. Declares the inputs x, weight, bias, running mean and running
// variance, and updates the last two.
Value normalisedInput(Fusion& fusion, DataType dtype);

void setupBatchNorm(Fusion& fusion, DataType dtype);

// relu(batchNorm(x) + residual), the end of a ResNet block. The residual is its last input.
void setupBatchNormAddRelu(Fusion& fusion, DataType dtype);

inline namespace built_in {
// Inference: normalises with the running statistics, and applies a ReLU.
void setupBatchNormEval(Fusion& fusion, DataType dtype);
}  // namespace built_in

}  // namespace nvfuser_bench
