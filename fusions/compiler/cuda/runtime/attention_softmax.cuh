// The online softmax (Dao, 2023) of a warp's queries, which takes kKeys keys at a time.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_operands.cuh"

namespace nvfuser_bench::runtime {

template <class Plan, AttentionKind kKind, int kKeys>
class OnlineSoftmax : public AttentionBlock<Plan, kKind> {
  using Block = AttentionBlock<Plan, kKind>;
  using Result = typename Block::template Sums<Block::kDim>;

 public:
  using Block::kKey;

  explicit OnlineSoftmax(const Arguments<Plan>& kernelArguments) : Block(kernelArguments) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      largest_[own] = -infinity();
    }
  }

 protected:
  using Scores = typename Block::template Sums<kKeys>;

  // One factor applies the logits' scale and changes the base of the exponentials to 2.
  template <class Kernel>
  static float slopeOf(Kernel& kernel) {
    return kernel.scaled(ScoreAt{}, /*log2(e)*/ 1.44269504f);
  }

  // Turns `scores` into weights, and adds `values` times those to the result.
  template <class Kernel>
  void addKeys(Kernel& kernel, const ScoreTile& tile, Scores& scores, const char* values,
               float slope) {
    takeLogits(kernel, tile, scores);
    followLargest(scores, slope);
    takeWeights(kernel, tile, scores, slope);
    result_.addProduct(scores, values);
  }

  float totalOf(int own) const {
    return acrossRow(total_[own], [](float a, float b) { return a + b; });
  }

  // The subtraction comes first, so that the largest logit gives exactly 1. A multiply-add would
  // leave the rounding error of largest * slope in the exponent, and overflow for huge scores.
  static float powerOf(float logit, float largest, float slope) {
    return twoToThe((logit - maximum(largest, -0x1.fffffep127f)) * slope);
  }

  Result result_;
  float largest_[Scores::kRows];  // before the scale

 private:
  // A positive constant scale is left out here, and applied in powerOf. It cannot change which
  // logit is largest.
  template <class Kernel>
  void takeLogits(Kernel& kernel, const ScoreTile& tile, Scores& scores) const {
    scores.forEach([&](int own, int column, float& x) {
      x = kernel.logit(Block::template scoreAt<false>(tile, own, column), x);
    });
    if (const int left = this->extent(kKey) - tile.key; !Plan::kWholeTiles && left < kKeys) {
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
        const float shrink = powerOf(before[own], largest_[own], slope);
        total_[own] *= shrink;
        result_.forColumns(own, [&](int /*column*/, float& x) { x *= shrink; });
      }
    }
  }

  template <class Kernel>
  void takeWeights(Kernel& kernel, const ScoreTile& tile, Scores& scores, float slope) {
    scores.forEach([&](int own, int column, float& x) {
      const float power = powerOf(x, largest_[own], slope);
      total_[own] += power;
      x = kernel.weight(Block::template scoreAt<false>(tile, own, column), power);
    });
  }

  float total_[Scores::kRows] = {};  // of this lane's columns
};

}  // namespace nvfuser_bench::runtime
