// The inputs are q, k, and the tables of cosines and sines. qkNormRope then takes the weights of
// q's norm and of k's.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors rope(const Tensors& inputs);
Tensors qkNormRope(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors rope(const Tensors& inputs);
Tensors qkNormRope(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
