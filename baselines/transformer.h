// Transformer blocks as torch.nn's Python modules run them in training, with need_weights=False.
// LibTorch's C++ modules would store the scores. The inputs are those of the fusions.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

struct Module {
  enum class Kind {
    FeedForward,
    SelfAttention,
    EncDecAttention,
    ArbitraryAttention,
    EncoderLayer,
    EncDecLayer
  };

  Kind kind;
  bool isCausal = false;
  bool hasAttentionBias = true;
  bool hasAttentionDropout = false;
  bool usesGelu = false;
};

namespace baselines {
// Returns the output and every mask except that of the attention's dropout, which ATen does not
// expose.
Tensors transformer(const Module& module, const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors transformer(const Module& module, const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
