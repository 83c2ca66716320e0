// The gradients of attention on Hopper. As in attention_backward.cuh, some tiles keep keys and the
// others keep queries, and both compute the scores again.
//
// Four matrices take part. The scores are the products of the rows of ownA and otherA, and the
// weights' gradients those of ownB and otherB:
//
//                      ownA  ownB      otherA  otherB
//   a tile of keys     k     v         q       gradient
//   a tile of queries  q     gradient  k       v
#pragma once

#include "fusions/compiler/cuda/runtime/warpgroup_block.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class WarpgroupAttentionBackward : public WarpgroupBlock<Plan, true> {
  using Block = WarpgroupBlock<Plan, true>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kOwn;
  using Block::kQuery;
  using Block::kStreamed;

  void run(auto& kernel) {
    const auto producer = [&](int index) {
      if (index * kOwn < this->extent(kKey)) {
        produce<true>(kernel, index * kOwn, kernel.k, kernel.v, kernel.q, kernel.gradient);
      } else {
        produce<false>(kernel, this->firstQueryOf(index), kernel.q, kernel.gradient, kernel.k,
                       kernel.v);
      }
    };
    const auto consumer = [&](int index) {
      if (const int key = index * kOwn; key < this->extent(kKey)) {
        Result ofKeys;
        Result ofValues;
        consume<true>(kernel, key, ofKeys, ofValues);
        kernel.kGradient.template store<kKey>(ofKeys, key + Block::warpRow());
        kernel.vGradient.template store<kKey>(ofValues, key + Block::warpRow());
      } else {
        const int query = this->firstQueryOf(index);
        Result ofQueries;
        consume<false>(kernel, query, ofQueries, ofQueries);
        kernel.qGradient.template store<kQuery>(ofQueries, query + Block::warpRow());
      }
    };
    this->runRoles(producer, consumer);
  }

 private:
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Plan::kDim>;

  template <bool kOwnsKeys>
  void produce(auto& kernel, int row, const auto& ownA, const auto& ownB, const auto& otherA,
               const auto& otherB) {
    const Span span = this->template streamedSpan < kOwnsKeys ? kQuery : kKey > (row);
#pragma unroll 1
    for (int other = span.begin; other < span.end; other += kStreamed) {
      // The producer has too few registers to keep each tensor's address from step to step.
#pragma unroll
      for (int loop = 0; loop < Plan::kKeptLoops; ++loop) {
        forget(this->batch.index[loop]);
      }
      const SlotUse a = this->nextSlot();
      Block::awaitFree(a);
      if constexpr (kOwnsKeys) {
        fetchStatistics(kernel, Block::statisticsOf(a), other, kStreamed);
      }
      Block::fill(a, other, otherA);
      const SlotUse b = this->nextSlot();
      Block::awaitFree(b);
      Block::fill(b, other, otherB);
      // After the first step's, which need not wait until the last tile is done with its own rows.
      if (other == span.begin) {
        const SlotUse own = this->nextOwn();
        Block::awaitFree(own);
        if constexpr (!kOwnsKeys) {
          fetchStatistics(kernel, Block::statisticsOf(own), row, kOwn);
        }
        Block::fillOwn(own, row, ownA, ownB);
      }
    }
  }

  // In its turn, a consumer starts the last step's gradients and this step's two tiles of scores.
  // The second tile waits for the gradients, since it takes the registers of their left operands.
  template <bool kOwnsKeys>
  void consume(auto& kernel, int row, Result& gradientOfA, Result& gradientOfB) {
    constexpr int kOtherLoop = kOwnsKeys ? kQuery : kKey;
    const Span span = this->template streamedSpan<kOtherLoop>(row);
    if (span.begin >= span.end) {
      return;
    }
    const SlotUse own = this->nextOwn();
    SlotUse lastA{};
    SlotUse lastB{};
    LeftOperand<typename Plan::Element, kStreamed> lastWeights;
    LeftOperand<typename Plan::Element, kStreamed> lastScoreGradients;
    const auto startGradients = [&] {
      startAddingProduct(gradientOfA, lastScoreGradients, Block::tileIn(lastA));
      if constexpr (kOwnsKeys) {
        startAddingProduct(gradientOfB, lastWeights, Block::tileIn(lastB));
      }
    };
    const auto releaseLast = [&] {
      Block::release(lastA);
      Block::release(lastB);
    };
    const auto step = [&]<bool kIsFirst>(int other) {
      const SlotUse a = this->nextSlot();
      const SlotUse b = this->nextSlot();
      const ScoreTile tile = kOwnsKeys ? ScoreTile{other, row, Block::statisticsSetOf(a)}
                                       : ScoreTile{row, other, Block::statisticsSetOf(own)};
      Scores weights;
      Scores scores;
      Block::awaitFilled(a);
      Block::awaitFilled(b);
      this->awaitTurn();
      if constexpr (!kIsFirst) {
        startGradients();
      }
      startRowProducts<Plan::kDim>(weights, this->consumersRows(0), Block::tileIn(a));
      if constexpr (!kIsFirst) {
        awaitProducts<1>();
      }
      startRowProducts<Plan::kDim>(scores, this->consumersRows(1), Block::tileIn(b));
      this->passTurn();
      if constexpr (!kIsFirst) {
        releaseLast();
      }
      Block::template drawRandoms<kOwnsKeys>(kernel, tile);
      awaitSums<0>(weights, scores);
      if (other + kStreamed >= span.end) {
        Block::release(own);
      }
      takeGradients<Block, kOwnsKeys>(kernel, tile, this->extent(kOtherLoop) - other, weights,
                                      scores);
      lastScoreGradients.set(scores);
      if constexpr (kOwnsKeys) {
        lastWeights.set(weights);
      }
      lastA = a;
      lastB = b;
    };

    Block::awaitFilled(own);
    step.template operator()<true>(span.begin);
#pragma unroll 1
    for (int other = span.begin + kStreamed; other < span.end; other += kStreamed) {
      step.template operator()<false>(other);
    }
    startGradients();
    awaitSums<0>(gradientOfA, gradientOfB);
    releaseLast();
  }
};

}  // namespace nvfuser_bench::runtime
