#include "baselines/reduction.h"

namespace nvfuser_bench {

Tensors baselines::reductionInner(const Tensors& inputs) { return {inputs[0].sum(1)}; }
Tensors baselines::reductionOuter(const Tensors& inputs) { return {inputs[0].sum(0)}; }

}  // namespace nvfuser_bench
