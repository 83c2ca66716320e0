// Attention's forward pass with mma.sync. A block keeps some queries and streams the keys.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_block.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Attention : public AttentionBlock<Plan, false> {
  using Block = AttentionBlock<Plan, false>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kOwn;
  using Block::kPitch;
  using Block::kQuery;
  using Block::kStreamed;

  // The values arrive while the scores are multiplied, and the next keys during the rest.
  template <class Kernel>
  void run(Kernel& kernel) {
    const int first = this->firstQueryOf(this->selectTile(blockIndex()));
    const Span span = this->template streamedSpan<kKey>(first);
    char* queries = Block::ownTile(0);
    char* keys = Block::streamedTile(0);
    char* values = Block::streamedTile(1);
    kernel.q.seek(kQuery, first);
    kernel.k.seek(kKey, span.begin);
    kernel.v.seek(kKey, span.begin);
    if (span.begin < span.end) {
      kernel.q.template fetch<kOwn>(queries);
      kernel.k.template fetch<kStreamed>(keys);
    }
    OnlineSoftmax<Block, Kernel> softmax(*this, kernel);
    typename Block::template Sums<Plan::kDim> result;
    for (int key = span.begin; key < span.end; key += kStreamed) {
      const ScoreTile tile{first, key, 0};
      awaitTiles();
      kernel.v.template fetch<kStreamed>(values);
      Block::template drawRandoms<false>(kernel, tile);
      typename Block::template Sums<kStreamed> scores;
      scores.template addRowProducts<Plan::kDim, kPitch>(queries + Block::warpRow() * kPitch, keys);
      awaitTiles();
      if (key + kStreamed < span.end) {
        kernel.k.template fetch<kStreamed>(keys);
      }
      softmax.weigh(tile, scores, [&](int own, float factor) { result.scaleRow(own, factor); });
      result.template addProduct<kPitch>(scores, values);
    }
    softmax.finish(first, result);
    kernel.result.template store<kQuery>(result, first + Block::warpRow());
  }
};

}  // namespace nvfuser_bench::runtime
