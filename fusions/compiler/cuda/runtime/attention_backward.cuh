// The gradients of attention. Some blocks keep keys, for dK and dV, and the others keep queries,
// for dQ. Both compute the scores again. That is seven matrix products in place of five, but needs
// no atomics, so results are repeatable. With grouped queries, a block of keys visits each head of
// its group in turn.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_operands.cuh"

namespace nvfuser_bench::runtime {

struct Gradients {
  float weight;
  float score;
};

template <class Plan>
class AttentionBackward : public AttentionBlock<Plan, AttentionKind::Backward> {
  using Block = AttentionBlock<Plan, AttentionKind::Backward>;
  using Block::kOwn;
  using Block::kStreamed;
  using Scores = typename Block::template Sums<kStreamed>;
  using Result = typename Block::template Sums<Block::kDim>;

 public:
  using Block::Block;
  using Block::kKey;
  using Block::kQuery;

  template <class Kernel>
  void run(Kernel& kernel) {
    constexpr int kBlocksPerKeyTile = Block::layout().blocksPerKeyTile();
    const int index = this->tileIndex();
    if (const int row = index / kBlocksPerKeyTile * kOwn; row >= this->extent(kKey)) {
      runQueries(kernel, static_cast<int>(this->tiles()) - 1 - index);
    } else if constexpr (kBlocksPerKeyTile == 1) {
      runKeys<true, true>(kernel, row);
    } else if (index % 2 == 0) {
      runKeys<true, false>(kernel, row);
    } else {
      runKeys<false, true>(kernel, row);
    }
  }

 private:
  int members() const { return static_cast<int>(groupSize(this->arguments)); }

  template <class Kernel>
  void runQueries(Kernel& kernel, int tile) {
    locateInGroup(this->batch, this->arguments, tile % members());
    const int row = tile / members() * kOwn;
    Result gradient;
    stream<false, true, false>(kernel, row, true, kernel.q, kernel.gradient, kernel.k, kernel.v,
                               gradient, gradient);
    kernel.qGradient.template store<kQuery>(gradient, row + Block::warpRow());
  }

  template <bool kSumsK, bool kSumsV, class Kernel>
  void runKeys(Kernel& kernel, int row) {
    Result ofK;
    Result ofV;
    for (int member = 0; member < members(); ++member) {
      if (member > 0) {
        syncBlock();  // Another warp may still be reading the last member's tiles.
      }
      locateInGroup(this->batch, this->arguments, member);
      stream<true, kSumsK, kSumsV>(kernel, row, member == 0, kernel.k, kernel.v, kernel.q,
                                   kernel.gradient, ofK, ofV);
    }
    if constexpr (kSumsK) {
      kernel.kGradient.template store<kKey>(ofK, row + Block::warpRow());
    }
    if constexpr (kSumsV) {
      kernel.vGradient.template store<kKey>(ofV, row + Block::warpRow());
    }
  }

  // The scores are the products of the rows of ownA and otherA. The weights' gradients are those of
  // ownB and otherB, and only the gradient of A needs them.
  template <bool kOwnsKeys, bool kSumsA, bool kSumsB, class Kernel>
  void stream(Kernel& kernel, int row, bool fetchesOwn, auto& ownA, auto& ownB, auto& otherA,
              auto& otherB, Result& gradientOfA, Result& gradientOfB) const {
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
      if (fetchesOwn) {
        ownA.template fetch<kOwn>(Block::ownTile(0));
      }
      if (fetchesOwn && kSumsA) {
        ownB.template fetch<kOwn>(Block::ownTile(1));
      }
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
      weights.template addRowProducts<Block::kDim>(Block::ownTile(0) + warpOffset, a);
      if constexpr (kSumsA) {
        scores.template addRowProducts<Block::kDim>(Block::ownTile(1) + warpOffset, b);
      }
      takeGradients<kOwnsKeys>(kernel, tileAt(other, set), this->extent(kOtherLoop) - other,
                               weights, scores);
      if constexpr (kSumsA) {
        gradientOfA.addProduct(scores, a);
      }
      if constexpr (kSumsB) {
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
