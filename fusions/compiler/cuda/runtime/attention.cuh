// Attention with an online softmax (Dao, 2023). A block keeps some queries and streams the keys.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_operands.cuh"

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

  // A tile of V is copied while the scores are computed, and the next tile of K during the softmax.
  template <class Kernel>
  void run(Kernel& kernel) {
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
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      largest_[own] = -infinity();
    }
    // One factor applies the logits' scale and changes the base of the exponentials to 2.
    const float slope = kernel.scaled(ScoreAt{}, /*log2(e)*/ 1.44269504f);
    for (int key = span.begin; key < span.end; key += kStreamed) {
      const ScoreTile tile{first, key, 0};
      awaitTiles();
      kernel.v.template fetch<kStreamed>(values);
      Block::template drawRandoms<false>(kernel, tile);
      Scores scores;
      scores.template addRowProducts<Plan::kDim>(queries + Block::warpRow() * Block::kPitch, keys);
      awaitTiles();
      if (key + kStreamed < span.end) {
        kernel.k.template fetch<kStreamed>(keys);
      }
      takeLogits(kernel, tile, scores);
      followLargest(scores, slope);
      takeWeights(kernel, tile, scores, slope);
      result_.addProduct(scores, values);
    }
    finish(kernel, first);
  }

 private:
  // The subtraction comes first, so that the largest logit gives exactly 1. A multiply-add would
  // leave the rounding error of largest * slope in the exponent, and overflow for huge scores.
  float powerOf(float logit, int own, float slope) const {
    return twoToThe((logit - maximum(largest_[own], -0x1.fffffep127f)) * slope);
  }

  // A positive constant scale is left out here, and applied in powerOf. It cannot change which
  // logit is largest.
  template <class Kernel>
  void takeLogits(Kernel& kernel, const ScoreTile& tile, Scores& scores) const {
    scores.forEach([&](int own, int column, float& x) {
      x = kernel.logit(Block::template scoreAt<false>(tile, own, column), x);
    });
    if (const int left = this->extent(kKey) - tile.key; !Plan::kWholeTiles && left < kStreamed) {
      scores.forEach([&](int /*own*/, int column, float& x) {
        x = column < left - Scores::firstColumn() ? x : -infinity();
      });
    }
  }

  // When a row meets a larger logit, what it has summed so far must shrink. Late tiles seldom bring
  // one, so a warp can often skip this.
  void followLargest(Scores& scores, float slope) {
    float before[Scores::kRows];
    bool hasGrown = false;
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      float largest = before[own] = largest_[own];
      scores.forColumns(own, [&](int /*column*/, float x) { largest = maximum(largest, x); });
      largest_[own] = acrossRow(largest, maximum);
      hasGrown |= largest_[own] != before[own];
    }
    if (hasGrown) {
#pragma unroll
      for (int own = 0; own < Scores::kRows; ++own) {
        const float shrink = powerOf(before[own], own, slope);
        total_[own] *= shrink;
        result_.forColumns(own, [&](int /*column*/, float& x) { x *= shrink; });
      }
    }
  }

  template <class Kernel>
  void takeWeights(Kernel& kernel, const ScoreTile& tile, Scores& scores, float slope) {
    scores.forEach([&](int own, int column, float& x) {
      const float power = powerOf(x, own, slope);
      total_[own] += power;
      x = kernel.weight(Block::template scoreAt<false>(tile, own, column), power);
    });
  }

  template <class Kernel>
  void finish(Kernel& kernel, int first) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      const ScoreAt at = Block::template scoreAt<false>({first, 0, 0}, own, 0);
      const float total = acrossRow(total_[own], [](float a, float b) { return a + b; });
      const float largest = kernel.scaled(at, largest_[own]);
      const float scale = kernel.rowScale(at, largest, total);
      result_.forColumns(own, [&](int /*column*/, float& x) { x *= scale; });
      if (at.key == 0 && at.query + at.queryStep < this->extent(kQuery)) {
        kernel.storeRow(at, largest, total);
      }
    }
    kernel.result.template store<kQuery>(result_, first + Block::warpRow());
  }

  Result result_;
  float largest_[Scores::kRows];     // before the scale
  float total_[Scores::kRows] = {};  // of this lane's columns
};

}  // namespace nvfuser_bench::runtime
