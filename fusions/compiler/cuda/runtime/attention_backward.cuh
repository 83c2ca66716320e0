// The gradients of attention with mma.sync. Some blocks keep keys, for dK and dV, and the others
// keep queries, for dQ. Both compute the scores again. That is seven matrix products in place of
// five, but needs no atomics, so results are repeatable.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_block.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class AttentionBackward : public AttentionBlock<Plan, true> {
  using Block = AttentionBlock<Plan, true>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kOwn;
  using Block::kPitch;
  using Block::kQuery;
  using Block::kStreamed;
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Plan::kDim>;

  template <class Kernel>
  void run(Kernel& kernel) {
    const int index = this->selectTile(blockIndex());
    Result first;
    if (index * kOwn < this->extent(kKey)) {
      Result second;
      stream<true>(kernel, index * kOwn, kernel.k, kernel.v, kernel.q, kernel.gradient, first,
                   second);
      kernel.kGradient.template store<kKey>(first, index * kOwn + Block::warpRow());
      kernel.vGradient.template store<kKey>(second, index * kOwn + Block::warpRow());
    } else {
      const int row = this->firstQueryOf(index);
      stream<false>(kernel, row, kernel.q, kernel.gradient, kernel.k, kernel.v, first, first);
      kernel.qGradient.template store<kQuery>(first, row + Block::warpRow());
    }
  }

 private:
  // The scores are the products of the rows of ownA and otherA, and the weights' gradients those
  // of ownB and otherB.
  template <bool kOwnsKeys, class Kernel>
  void stream(Kernel& kernel, int row, auto& ownA, auto& ownB, auto& otherA, auto& otherB,
              Result& gradientOfA, Result& gradientOfB) const {
    constexpr int kOwnLoop = kOwnsKeys ? kKey : kQuery;
    constexpr int kOtherLoop = kOwnsKeys ? kQuery : kKey;
    const auto tileAt = [&](int other, int set) {
      return kOwnsKeys ? ScoreTile{other, row, set} : ScoreTile{row, other, set};
    };
    const auto fetch = [&](int other, int set) {
      otherA.template fetch<kStreamed>(Block::streamedTile(2 * set));
      otherB.template fetch<kStreamed>(Block::streamedTile(2 * set + 1));
      if constexpr (kOwnsKeys) {
        fetchStatistics(kernel, Block::streamedTile(2 * set), other, kStreamed);
      }
      Block::template drawRandoms<kOwnsKeys>(kernel, tileAt(other, set));
    };
    const Span span = this->template streamedSpan<kOtherLoop>(row);
    ownA.seek(kOwnLoop, row);
    ownB.seek(kOwnLoop, row);
    otherA.seek(kOtherLoop, span.begin);
    otherB.seek(kOtherLoop, span.begin);
    if (span.begin < span.end) {
      ownA.template fetch<kOwn>(Block::ownTile(0));
      ownB.template fetch<kOwn>(Block::ownTile(1));
      if constexpr (!kOwnsKeys) {
        fetchStatistics(kernel, Block::ownTile(0), row, kOwn);
      }
      fetch(span.begin, 0);
    }
    for (int other = span.begin, set = 0; other < span.end; other += kStreamed, set ^= 1) {
      awaitTiles();
      if (other + kStreamed < span.end) {
        fetch(other + kStreamed, set ^ 1);
      }
      const int warpOffset = Block::warpRow() * kPitch;
      const char* a = Block::streamedTile(2 * set);
      const char* b = Block::streamedTile(2 * set + 1);
      Scores weights;
      Scores scores;
      weights.template addRowProducts<Plan::kDim, kPitch>(Block::ownTile(0) + warpOffset, a);
      scores.template addRowProducts<Plan::kDim, kPitch>(Block::ownTile(1) + warpOffset, b);
      takeGradients<Block, kOwnsKeys>(kernel, tileAt(other, set), this->extent(kOtherLoop) - other,
                                      weights, scores);
      gradientOfA.template addProduct<kPitch>(scores, a);
      if constexpr (kOwnsKeys) {
        gradientOfB.template addProduct<kPitch>(weights, b);
      }
    }
  }
};

}  // namespace nvfuser_bench::runtime
