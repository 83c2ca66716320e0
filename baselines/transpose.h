// The inputs are two batches of matrices. These are primitive operators, and so their own
// reference.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench::baselines {

Tensors transpose(const Tensors& inputs);

}  // namespace nvfuser_bench::baselines
