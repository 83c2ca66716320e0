// The inputs are x, the weight, the bias, the running mean and the running variance. The last two
// are updated in place, except by the Eval forms. The AddRelu forms take the residual as a sixth
// input.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors batchNorm(const Tensors& inputs);
Tensors batchNormCudnn(const Tensors& inputs);
Tensors batchNormAddRelu(const Tensors& inputs);
Tensors batchNormAddReluCudnn(const Tensors& inputs);
Tensors batchNormEval(const Tensors& inputs);
Tensors batchNormEvalCudnn(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors batchNorm(const Tensors& inputs);
Tensors batchNormAddRelu(const Tensors& inputs);
Tensors batchNormEval(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
