// Replaces softmax_cudnn.cpp in a build against a CPU-only LibTorch, which has no cuDNN rows.
#include "baselines/softmax.h"

namespace nvfuser_bench {

Tensors baselines::softmaxInnerCudnn(const Tensors& /*inputs*/) {
  throw std::runtime_error("this build has no cuDNN");
}

Tensors baselines::softmaxOuterCudnn(const Tensors& inputs) { return softmaxInnerCudnn(inputs); }

}  // namespace nvfuser_bench
