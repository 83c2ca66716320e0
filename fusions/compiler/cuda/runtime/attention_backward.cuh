// The gradients of attention. Some blocks keep keys, for dK and dV, and the others keep queries,
// for dQ. Both compute the scores again. That is seven matrix products in place of five, but needs
// no atomics, so results are repeatable.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_operands.cuh"

namespace nvfuser_bench::runtime {

struct Gradients {
  float weight;
  float score;
};

template <class Plan>
class AttentionBackward : public AttentionBlock<Plan, true> {
  using Block = AttentionBlock<Plan, true>;
  using Block::kOwn;
  using Block::kStreamed;
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Plan::kDim>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kQuery;

  template <class Kernel>
  void run(Kernel& kernel) const {
    const int index = this->tileIndex();
    Result first;
    if (index * kOwn < this->extent(kKey)) {
      Result second;
      stream<true>(kernel, index * kOwn, kernel.k, kernel.v, kernel.q, kernel.gradient, first,
                   second);
      kernel.kGradient.template store<kKey>(first, index * kOwn + Block::warpRow());
      kernel.vGradient.template store<kKey>(second, index * kOwn + Block::warpRow());
    } else {
      const int row = (static_cast<int>(this->arguments.tiling.tiles) - 1 - index) * kOwn;
      stream<false>(kernel, row, kernel.q, kernel.gradient, kernel.k, kernel.v, first, first);
      kernel.qGradient.template store<kQuery>(first, row + Block::warpRow());
    }
  }

 private:
  // The scores are the products of the rows of ownA and otherA. The weights' gradients are those of
  // ownB and otherB.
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
        fetchPerQuery(kernel, Block::streamedTile(2 * set), other, kStreamed);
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
        fetchPerQuery(kernel, Block::ownTile(0), row, kOwn);
      }
      fetch(span.begin, 0);
    }
    for (int other = span.begin, set = 0; other < span.end; other += kStreamed, set ^= 1) {
      awaitTiles();
      if (other + kStreamed < span.end) {
        fetch(other + kStreamed, set ^ 1);
      }
      const int warpOffset = Block::warpRow() * Block::kPitch;
      const char* a = Block::streamedTile(2 * set);
      const char* b = Block::streamedTile(2 * set + 1);
      Scores weights;
      Scores scores;
      weights.template addRowProducts<Plan::kDim>(Block::ownTile(0) + warpOffset, a);
      scores.template addRowProducts<Plan::kDim>(Block::ownTile(1) + warpOffset, b);
      takeGradients<kOwnsKeys>(kernel, tileAt(other, set), this->extent(kOtherLoop) - other,
                               weights, scores);
      gradientOfA.addProduct(scores, a);
      if constexpr (kOwnsKeys) {
        gradientOfB.addProduct(weights, b);
      }
    }
  }

  // A query's statistics travel with its row, so the loop neither computes their addresses for each
  // score nor waits for them.
  template <class Kernel>
  static void fetchPerQuery(Kernel& kernel, char* queries, int first, int count) {
    kernel.forOperands([&](auto& operand) { operand.fetchPerQuery(queries, first, count); });
  }

  // `weights` comes in as the scores, and `scores` as the weights' gradients. They leave as the
  // weights and the scores' gradients. Only the first `left` streamed rows are inside the tensor.
  template <bool kOwnsKeys, class Kernel>
  static void takeGradients(Kernel& kernel, const ScoreTile& tile, int left, Scores& weights,
                            Scores& scores) {
    weights.forEach([&](int own, int column, float& x) {
      const ScoreAt at = Block::template scoreAt<kOwnsKeys>(tile, own, column);
      const Gradients both = kernel.gradients(at, x, scores.at(own, column));
      x = both.weight;
      scores.at(own, column) = both.score;
    });
    if (!Plan::kWholeTiles && left < kStreamed) {
      weights.forEach([&](int own, int column, float& x) {
        if (column >= left - Scores::firstColumn()) {
          x = scores.at(own, column) = 0;
        }
      });
    }
  }
};

}  // namespace nvfuser_bench::runtime
