// The inputs are q, k and v, as [batch, head, seq, dim]. The reference also takes the dropout mask.
// The baselines cannot return theirs, because ATen keeps it inside the kernel.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors attention(const Tensors& inputs, bool isCausal, double dropout);
Tensors attentionCudnn(const Tensors& inputs, bool isCausal, double dropout);
}  // namespace baselines

namespace references {
Tensors attention(const Tensors& inputs, bool isCausal, double dropout);
}  // namespace references

}  // namespace nvfuser_bench
