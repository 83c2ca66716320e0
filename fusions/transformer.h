// Transformer blocks on tensors of [seq, batch, embed]. Each takes its sources, and then the weight
// and bias of each projection and norm in the order of use. A projection into heads has the weight
// [head, dim, embed], with one more axis in front where it gives two or three of q, k and v.
#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

struct BlockOptions {
  bool isCausal = false;  // of self-attention, or of the only attention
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
