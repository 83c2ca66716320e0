// Transformer blocks on tensors of [seq, batch, embed]. Each takes its activations, and then the
// weight and bias of each projection and norm in the order of use. A projection into heads has the
// weight [head, dim, embed], with one more axis in front if it gives two or three of q, k and v at
// once.
#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

struct BlockOptions {
  bool isCausal = false;  // applies to self-attention, or to a block's only attention
  bool hasAttentionBias = true;
  bool hasAttentionDropout = false;
  bool usesGelu = false;
};

void setupFeedForward(Fusion& fusion, DataType dtype, const BlockOptions& options);

void setupSelfAttention(Fusion& fusion, DataType dtype, const BlockOptions& options);
void setupEncDecAttention(Fusion& fusion, DataType dtype, const BlockOptions& options);
// The three weights come first, and then their biases as one tensor.
void setupArbitraryAttention(Fusion& fusion, DataType dtype, const BlockOptions& options);

void setupEncoderLayer(Fusion& fusion, DataType dtype, const BlockOptions& options);
void setupEncDecLayer(Fusion& fusion, DataType dtype, const BlockOptions& options);

}  // namespace nvfuser_bench
