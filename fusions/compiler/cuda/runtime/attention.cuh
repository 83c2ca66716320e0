// Attention with an online softmax (Dao, 2023). A block keeps some queries and streams the keys.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_block.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class Attention : public AttentionBlock<Plan, false> {
  using Block = AttentionBlock<Plan, false>;
  using Block::kOwn;
  using Block::kStreamed;
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Plan::kDim>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kQuery;

  // The values arrive while the scores are multiplied, and the next keys during the rest.
  template <class Kernel>
  void run(Kernel& kernel) {
    // The last queries first, since under a causal mask they take longest.
    const int first =
        (static_cast<int>(this->arguments.tiling.tiles) - 1 - this->tileIndex()) * kOwn;
    const Span span = this->template streamedSpan<kKey>(first);
    char* queries = Block::ownTile(0);
    char* keys = Block::streamedTile(0);
    char* values = Block::streamedTile(1);
    if (span.begin < span.end) {
      kernel.q.template fetch<kQuery, kOwn>(queries, first);
      kernel.k.template fetch<kKey, kStreamed>(keys, span.begin);
    }
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      largest_[own] = -infinity();
    }
    for (int key = span.begin; key < span.end; key += kStreamed) {
      const ScoreTile tile{first, key, 0};
      awaitTiles();
      kernel.v.template fetch<kKey, kStreamed>(values, key);
      Block::template drawRandoms<false>(kernel, tile);
      Scores scores;
      scores.template addRowProducts<Plan::kDim>(queries + Block::warpRow() * Block::kPitch, keys);
      awaitTiles();
      if (key + kStreamed < span.end) {
        kernel.k.template fetch<kKey, kStreamed>(keys, key + kStreamed);
      }
      takeLogits(kernel, tile, scores);
      takeWeights(kernel, tile, scores);
      result_.addProduct(scores, values);
    }
    finish(kernel, first);
  }

 private:
  static float shiftOf(float largest) { return maximum(largest, -0x1.fffffep127f); }

  template <class Kernel>
  void takeLogits(Kernel& kernel, const ScoreTile& tile, Scores& scores) const {
    scores.forEach([&](int own, int column, float& x) {
      x = kernel.logit(Block::template scoreAt<false>(tile, own, column), x);
    });
    if (const int left = this->extent(kKey) - tile.key; left < kStreamed) {
      scores.forEach([&](int /*own*/, int column, float& x) {
        x = column < left - Scores::firstColumn() ? x : -infinity();
      });
    }
  }

  template <class Kernel>
  void takeWeights(Kernel& kernel, const ScoreTile& tile, Scores& scores) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      float largest = largest_[own];
      scores.forColumns(own, [&](int /*column*/, float x) { largest = maximum(largest, x); });
      largest = acrossRow(largest, maximum);
      const float shift = shiftOf(largest);
      const float shrink = exponential(largest_[own] - shift);
      largest_[own] = largest;
      total_[own] *= shrink;
      result_.forColumns(own, [&](int /*column*/, float& x) { x *= shrink; });
      scores.forColumns(own, [&](int column, float& x) {
        const float power = exponential(x - shift);
        total_[own] += power;
        x = kernel.weight(Block::template scoreAt<false>(tile, own, column), power);
      });
    }
  }

  template <class Kernel>
  void finish(Kernel& kernel, int first) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      const ScoreAt at = Block::template scoreAt<false>({first, 0, 0}, own, 0);
      const float total = acrossRow(total_[own], [](float a, float b) { return a + b; });
      const float scale = kernel.rowScale(at, largest_[own], total);
      result_.forColumns(own, [&](int /*column*/, float& x) { x *= scale; });
      if (at.key == 0 && at.query + at.queryStep < this->extent(kQuery)) {
        kernel.storeRow(at, largest_[own], total);
      }
    }
    kernel.result.template store<kQuery>(result_, first + Block::warpRow());
  }

  Result result_;
  float largest_[Scores::kRows];
  float total_[Scores::kRows] = {};  // of this lane's columns
};

}  // namespace nvfuser_bench::runtime
