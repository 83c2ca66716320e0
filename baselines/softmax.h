// The input is x. scaleMaskSoftmaxDropout also takes an additive mask.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors softmaxInner(const Tensors& inputs);
Tensors softmaxOuter(const Tensors& inputs);
Tensors softmaxInnerCudnn(const Tensors& inputs);
Tensors softmaxOuterCudnn(const Tensors& inputs);
Tensors scaleMaskSoftmaxDropout(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors softmaxInner(const Tensors& inputs);
Tensors softmaxOuter(const Tensors& inputs);
Tensors scaleMaskSoftmaxDropout(const Tensors& inputs);
Tensors scaleMaskSoftmax(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
