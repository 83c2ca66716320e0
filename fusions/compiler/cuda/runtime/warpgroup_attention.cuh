// Attention's forward pass on Hopper. A block keeps some queries, and its ring holds the keys and
// the values in turn.
#pragma once

#include "fusions/compiler/cuda/runtime/warpgroup_block.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class WarpgroupAttention : public WarpgroupBlock<Plan, false> {
  using Block = WarpgroupBlock<Plan, false>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kQuery;
  using Block::kStreamed;

  void run(auto& kernel) {
    this->runRoles([&](int index) { produce(kernel, this->firstQueryOf(index)); },
                   [&](int index) { consume(kernel, this->firstQueryOf(index)); });
  }

 private:
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Plan::kDim>;

  void produce(auto& kernel, int first) {
    const auto fillNext = [&](const auto& matrix, int key) {
      const SlotUse use = this->nextSlot();
      Block::awaitFree(use);
      Block::fill(use, key, matrix);
    };
    const Span span = this->template streamedSpan<kKey>(first);
#pragma unroll 1
    for (int key = span.begin; key < span.end; key += kStreamed) {
      fillNext(kernel.k, key);
      // After the first keys, which need not wait until the last tile is done with its queries.
      if (key == span.begin) {
        const SlotUse queries = this->nextOwn();
        Block::awaitFree(queries);
        Block::fillOwn(queries, first, kernel.q);
      }
      fillNext(kernel.v, key);
    }
  }

  template <class Kernel>
  void consume(Kernel& kernel, int first) {
    OnlineSoftmax<Block, Kernel> softmax(*this, kernel);
    Result result;
    if (const Span span = this->template streamedSpan<kKey>(first); span.begin < span.end) {
      stream(kernel, first, span, softmax, result);
    }
    softmax.finish(first, result);
    kernel.result.template store<kQuery>(result, first + Block::warpRow());
  }

  // Each step starts two products: its own scores, and the last step's weights times their values.
  // The second runs on while the softmax turns the new scores into weights.
  void stream(auto& kernel, int first, Span span, auto& softmax, Result& result) {
    const SlotUse queries = this->nextOwn();
    LeftOperand<typename Plan::Element, kStreamed> weights;
    const auto startScores = [&](Scores& scores, SlotUse keys) {
      Block::awaitFilled(keys);
      this->awaitTurn();
      startRowProducts<Plan::kDim>(scores, this->consumersRows(0), Block::tileIn(keys));
    };
    const auto startValues = [&](SlotUse values) {
      Block::awaitFilled(values);
      startAddingProduct(result, weights, Block::tileIn(values));
    };
    const auto releaseKeys = [&](SlotUse keys, int key) {
      Block::release(keys);
      if (key + kStreamed >= span.end) {
        Block::release(queries);
      }
    };

    Block::awaitFilled(queries);
    {
      const ScoreTile tile{first, span.begin, 0};
      const SlotUse keys = this->nextSlot();
      Scores scores;
      startScores(scores, keys);
      this->passTurn();
      Block::template drawRandoms<false>(kernel, tile);
      awaitSums<0>(scores);
      releaseKeys(keys, span.begin);
      softmax.weigh(tile, scores, [](int /*own*/, float /*factor*/) {});
      weights.set(scores);
    }
#pragma unroll 1
    for (int key = span.begin + kStreamed; key < span.end; key += kStreamed) {
      const ScoreTile tile{first, key, 0};
      const SlotUse values = this->nextSlot();
      const SlotUse keys = this->nextSlot();
      Scores scores;
      startScores(scores, keys);
      startValues(values);
      this->passTurn();
      Block::template drawRandoms<false>(kernel, tile);
      awaitSums<1>(scores);
      releaseKeys(keys, key);
      float factors[2] = {1, 1};
      softmax.weigh(tile, scores, [&](int own, float factor) { factors[own] = factor; });
      pin(scores);
      awaitSums<0>(result, scores);
      Block::release(values);
      if (factors[0] != 1 || factors[1] != 1) {
        result.scaleRow(0, factors[0]);
        result.scaleRow(1, factors[1]);
      }
      weights.set(scores);
    }
    const SlotUse values = this->nextSlot();
    startValues(values);
    awaitSums<0>(result);
    Block::release(values);
  }
};

}  // namespace nvfuser_bench::runtime
