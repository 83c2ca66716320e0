#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// Training mode. Declares x, weight, bias, running mean and running variance; updates the last two.
Value normalisedInput(Fusion& fusion, DataType dtype);

void setupBatchNorm(Fusion& fusion, DataType dtype);

// The end of a ResNet block. Takes the same, and then the residual.
void setupBatchNormAddRelu(Fusion& fusion, DataType dtype);

}  // namespace nvfuser_bench
