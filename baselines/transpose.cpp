#include "baselines/transpose.h"

namespace nvfuser_bench {

Tensors baselines::transpose(const Tensors& inputs) {
  return {inputs[0].add(inputs[1]).relu_().transpose(1, 2).contiguous()};
}

}  // namespace nvfuser_bench
