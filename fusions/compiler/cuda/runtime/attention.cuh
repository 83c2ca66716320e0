// Forward attention. A block keeps some queries and streams the keys.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_softmax.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Attention : public OnlineSoftmax<Plan, AttentionKind::Forward, Plan::kStreamedRows> {
  using Block = OnlineSoftmax<Plan, AttentionKind::Forward, Plan::kStreamedRows>;
  using Block::kOwn;
  using Block::kStreamed;
  using typename Block::Scores;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kQuery;

  // A tile of V is copied while the scores are computed, and the next tile of K during the softmax.
  template <class Kernel>
  void run(Kernel& kernel) {
    this->limitKeys(kernel);
    // The last queries come first, since under a causal mask they take longest.
    const int first =
        (static_cast<int>(this->arguments.tiling.tiles) - 1 - this->tileIndex()) * kOwn;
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
    const float slope = Block::slopeOf(kernel);
    for (int key = span.begin; key < span.end; key += kStreamed) {
      const ScoreTile tile{first, key, 0};
      awaitTiles();
      kernel.v.template fetch<kStreamed>(values);
      Block::template drawRandoms<false>(kernel, tile);
      Scores scores;
      scores.template addRowProducts<Block::kDim>(queries + Block::warpRow() * Block::kPitch, keys);
      awaitTiles();
      if (key + kStreamed < span.end) {
        kernel.k.template fetch<kStreamed>(keys);
      }
      this->addKeys(kernel, tile, scores, values, slope);
    }
    finish(kernel, first);
  }

 private:
  template <class Kernel>
  void finish(Kernel& kernel, int first) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      const ScoreAt at = Block::template scoreAt<false>({first, 0, 0}, own, 0);
      const float total = this->totalOf(own);
      const float largest = kernel.scaled(at, this->largest_[own]);
      const float scale = kernel.rowScale(at, largest, total);
      this->result_.forColumns(own, [&](int /*column*/, float& x) { x *= scale; });
      if (at.key == 0 && at.query + at.queryStep < this->extent(kQuery)) {
        kernel.storeRow(at, largest, total);
      }
    }
    kernel.result.template store<kQuery>(this->result_, first + Block::warpRow());
  }
};

}  // namespace nvfuser_bench::runtime
