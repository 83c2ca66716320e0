// The input is a matrix. A sum is a primitive operator, so these are their own references.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors reductionInner(const Tensors& inputs);
Tensors reductionOuter(const Tensors& inputs);
}  // namespace baselines

}  // namespace nvfuser_bench
