// The inputs are q, k and v, as [batch, head, seq, dim]. The reference also takes the dropout mask.
// The baselines cannot return theirs, because ATen keeps it inside the kernel.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
Tensors attention(const Tensors& inputs, bool isCausal, double dropout);
Tensors attentionCudnn(const Tensors& inputs, bool isCausal, double dropout);
// Causal, and k and v have fewer heads.
Tensors groupedAttention(const Tensors& inputs);
// The same heads, but q is [batch, head, dim], and each sequence's number of keys follows v.
Tensors decoding(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors attention(const Tensors& inputs, bool isCausal, double dropout);
Tensors groupedAttention(const Tensors& inputs);
Tensors decoding(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
