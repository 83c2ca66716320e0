// Each takes q, k and v as [batch, head, seq, dim]. Only the reference has a dropout mask.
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
