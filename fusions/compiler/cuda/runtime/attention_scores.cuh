// What attention does to a tile of scores between its matrix products, forward and backward. The
// scale, mask and dropout are generated code, which `kernel` holds.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_place.cuh"

namespace nvfuser_bench::runtime {

// A softmax that sees its row one tile at a time (Dao, 2023). It keeps the largest logit so far,
// and the sum of the exponentials relative to that.
template <class Block, class Kernel>
class OnlineSoftmax {
 public:
  using Scores = typename Block::template Sums<Block::kStreamed>;
  static constexpr int kRows = Scores::kRows;

  OnlineSoftmax(const Block& block, Kernel& kernel)
      : block_(block), kernel_(kernel), slope_(kernel.scaled(ScoreAt{}, /*log2(e)*/ 1.44269504f)) {
#pragma unroll
    for (float& each : largest_) {
      each = -infinity();
    }
  }

  // Turns scores into weights. Where a row meets a larger logit, what it has summed so far must
  // shrink, and this calls shrink(own, factor) for each of the lane's rows.
  void weigh(const ScoreTile& tile, Scores& scores, auto shrink) {
    takeLogits(tile, scores);
    followLargest(scores, shrink);
    scores.forEach([&](int own, int column, float& x) {
      const float power = powerOf(x, own);
      total_[own] += power;
      x = kernel_.weight(Block::template scoreAt<false>(tile, own, column), power);
    });
  }

  // Divides the weighted sums of the queries from `first` on by their totals, and stores those.
  void finish(int first, auto& result) {
#pragma unroll
    for (int own = 0; own < kRows; ++own) {
      const ScoreAt at = Block::template scoreAt<false>({first, 0, 0}, own, 0);
      const float total = acrossRow(total_[own], [](float a, float b) { return a + b; });
      const float largest = kernel_.scaled(at, largest_[own]);
      result.scaleRow(own, kernel_.rowScale(at, largest, total));
      if (at.key == 0 && at.query + at.queryStep < block_.extent(Block::kQuery)) {
        kernel_.storeRow(at, largest, total);
      }
    }
  }

 private:
  // The subtraction comes first, so that the largest logit gives exactly 1. A multiply-add would
  // leave the rounding error of largest * slope in the exponent, and overflow for huge scores.
  float powerOf(float logit, int own) const {
    return twoToThe((logit - maximum(largest_[own], -0x1.fffffep127f)) * slope_);
  }

  // The logits lack their scale, if that is a positive constant. It cannot change which is largest.
  void takeLogits(const ScoreTile& tile, Scores& scores) const {
    scores.forEach([&](int own, int column, float& x) {
      x = kernel_.logit(Block::template scoreAt<false>(tile, own, column), x);
    });
    if (const int left = block_.extent(Block::kKey) - tile.key;
        !Block::Plan::kWholeTiles && left < Block::kStreamed) {
      scores.forEach([&](int /*own*/, int column, float& x) {
        x = column < left - Scores::firstColumn() ? x : -infinity();
      });
    }
  }

  // Late tiles seldom bring a larger logit, so a warp can often skip the shrinking. Where the block
  // only notes the factors, a branch would cost more than it saves.
  void followLargest(Scores& scores, auto shrink) {
    float before[kRows];
    bool hasGrown = false;
#pragma unroll
    for (int own = 0; own < kRows; ++own) {
      float largest = before[own] = largest_[own];
      scores.forColumns(own, [&](int /*column*/, float x) { largest = maximum(largest, x); });
      largest_[own] = acrossRow(largest, maximum);
      hasGrown |= largest_[own] != before[own];
    }
    if (Block::kShrinksLater || hasGrown) {
#pragma unroll
      for (int own = 0; own < kRows; ++own) {
        const float factor = powerOf(before[own], own);
        total_[own] *= factor;
        shrink(own, factor);
      }
    }
  }

  const Block& block_;
  Kernel& kernel_;
  float slope_;              // applies the logits' scale, and changes the exponentials' base to 2
  float largest_[kRows];     // before the scale
  float total_[kRows] = {};  // of this lane's columns
};

struct Gradients {
  float weight;
  float score;
};

// `weights` comes in as the scores and `scores` as the weights' gradients. They leave as the
// weights and the scores' gradients. Only the first `left` streamed rows are inside the tensor.
template <class Block, bool kOwnsKeys, class Scores>
void takeGradients(auto& kernel, const ScoreTile& tile, int left, Scores& weights, Scores& scores) {
  weights.forEach([&](int own, int column, float& x) {
    const ScoreAt at = Block::template scoreAt<kOwnsKeys>(tile, own, column);
    const Gradients both = kernel.gradients(at, x, scores.at(own, column));
    x = both.weight;
    scores.at(own, column) = both.score;
  });
  if (!Block::Plan::kWholeTiles && left < Block::kStreamed) {
    weights.forEach([&](int own, int column, float& x) {
      if (column >= left - Scores::firstColumn()) {
        x = scores.at(own, column) = 0;
      }
    });
  }
}

}  // namespace nvfuser_bench::runtime
