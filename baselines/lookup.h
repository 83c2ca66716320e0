// The inputs are a table and the indices of its rows. moeCombine then takes a weight for each
// index.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors embedding(const Tensors& inputs);
Tensors moeCombine(const Tensors& inputs);
// The same through embedding_bag, which is one fused kernel.
Tensors moeCombineAsBags(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors embedding(const Tensors& inputs);
Tensors moeCombine(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
