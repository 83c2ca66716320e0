// The inputs are x, the weight and the bias.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors groupNorm(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors groupNorm(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
