// Attention of a few queries over many keys, which is bound by memory. A block takes 16 queries and
// one split of the keys, and each of its warps a quarter of every tile of keys. The block merges
// its warps' partial results by their log-sum-exp, and a second launch those of the splits.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_softmax.cuh"

namespace nvfuser_bench::runtime {

template <class Plan>
class AttentionDecoding : public OnlineSoftmax<Plan, AttentionKind::Decoding,
                                               Plan::kStreamedRows / AttentionLayout::kWarps> {
  static constexpr int kWarps = AttentionLayout::kWarps;
  static constexpr int kWarpKeys = Plan::kStreamedRows / kWarps;
  using Block = OnlineSoftmax<Plan, AttentionKind::Decoding, kWarpKeys>;
  using Block::kOwn;
  using Block::kStreamed;
  using typename Block::Scores;

 public:
  using Block::Block;
  using Block::kDim;
  using Block::kKey;
  using Block::kQuery;
  using Block::kSets;

  template <class Kernel>
  void run(Kernel& kernel) {
    const Tiling& tiling = this->arguments.tiling;
    const int splits = static_cast<int>(tiling.splits);
    const int first = this->tileIndex() / splits * kOwn;
    const int split = this->tileIndex() % splits;
    const int rows = smaller(kOwn, this->extent(kQuery) - first);
    const float slope = Block::slopeOf(kernel);
    if (tiling.stage == 0) {
      sumSplit(kernel, first, split, slope);
      shareAmongWarps(rows);
    }
    for (int item = threadIndex(); item < rows * kFours; item += AttentionLayout::kThreads) {
      const int row = item / kFours;
      const int column = item % kFours * 4;
      const Partial sum =
          tiling.stage == 0
              ? merged<kWarps>(warpsPartial(row, 0), kWarps, column, slope)
              : merged<kSplitsAtOnce>(splitsPartial(first + row, 0),
                                      static_cast<int>(tiling.partials), column, slope);
      if (splits == 1) {
        finish(kernel, sum, first + row, column);
      } else {
        save(sum, splitsPartial(first + row, split), column);
      }
    }
  }

 private:
  static constexpr int kPartialFloats = Block::layout().partialFloats();
  static constexpr int kFours = Plan::kHeadSize / 4;
  static constexpr int kSplitsAtOnce = 16;  // so many loads share one wait for L2

  struct alignas(16) Four {
    float x[4];
  };

  struct alignas(8) Statistics {
    float largest;
    float total;
  };

  // One thread's columns of what a query has summed. In memory, a whole row of the result comes
  // first, and then the statistics.
  struct Partial {
    Four result;
    Statistics statistics;
  };

  static Partial nothing() { return {{}, {-infinity(), 0}}; }

  static Partial load(const float* from, int column) {
    return {*reinterpret_cast<const Four*>(from + column),
            *reinterpret_cast<const Statistics*>(from + kDim)};
  }

  static void save(const Partial& partial, float* to, int column) {
    *reinterpret_cast<Four*>(to + column) = partial.result;
    if (column == 0) {
      *reinterpret_cast<Statistics*>(to + kDim) = partial.statistics;
    }
  }

  // These take the place of the tiles, once the last key is done.
  static float* warpsPartial(int row, int warp) {
    static_assert(4 * kOwn * kWarps * kPartialFloats <= Block::layout().bytes());
    return reinterpret_cast<float*>(sharedMemory()) + (row * kWarps + warp) * kPartialFloats;
  }

  float* splitsPartial(int query, int split) const {
    const Size row = Size{this->headIndex()} * this->extent(kQuery) + query;
    return static_cast<float*>(this->arguments.workspace) +
           (row * this->arguments.tiling.partials + split) * kPartialFloats;
  }

  // The splits divide the keys that have weight, so they are even at any length.
  Span spanOf(int first, int split) const {
    const auto [begin, end] = this->template streamedSpan<kKey>(first);
    const int splits = static_cast<int>(this->arguments.tiling.splits);
    const int steps = end > begin ? ceilDiv(end - begin, kStreamed) : 0;
    return {begin + steps * split / splits * kStreamed,
            begin + steps * (split + 1) / splits * kStreamed};
  }

  // A set of tiles is filled again as soon as it has been used, so all others are on their way.
  template <class Kernel>
  void sumSplit(Kernel& kernel, int first, int split, float slope) {
    this->limitKeys(kernel);
    const Span span = spanOf(first, split);
    const auto fetch = [&](int key, int set) {
      if (key < span.end) {
        kernel.k.template fetch<kStreamed>(Block::streamedTile(2 * set));
        kernel.v.template fetch<kStreamed>(Block::streamedTile(2 * set + 1));
      }
      endCopyGroup();
    };
    kernel.q.seek(kQuery, first);
    kernel.k.seek(kKey, span.begin);
    kernel.v.seek(kKey, span.begin);
    if (span.begin < span.end) {
      kernel.q.template fetch<kOwn>(Block::ownTile(0));
    }
#pragma unroll 1
    for (int set = 0; set < kSets; ++set) {
      fetch(span.begin + set * kStreamed, set);
    }
    const int warpKey = threadIndex() / 32 * kWarpKeys;
    for (int key = span.begin, set = 0; key < span.end; key += kStreamed, set = (set + 1) % kSets) {
      awaitCopies<kSets - 1>();
      syncBlock();
      const char* keys = Block::streamedTile(2 * set) + warpKey * Block::kPitch;
      Scores scores;
      scores.template addRowProducts<kDim>(Block::ownTile(0), keys);
      this->addKeys(kernel, {first, key + warpKey, 0}, scores, keys + kStreamed * Block::kPitch,
                    slope);
      syncBlock();
      fetch(key + kSets * kStreamed, set);
    }
  }

  void shareAmongWarps(int rows) {
#pragma unroll
    for (int own = 0; own < Scores::kRows; ++own) {
      const Statistics statistics{this->largest_[own], this->totalOf(own)};
      if (const int row = Scores::rowOf(own); row < rows) {
        float* to = warpsPartial(row, threadIndex() / 32);
        this->result_.forColumns(
            own, [&](int column, float x) { to[Scores::firstColumn() + column] = x; });
        if (Scores::firstColumn() == 0) {
          *reinterpret_cast<Statistics*>(to + kDim) = statistics;
        }
      }
    }
    syncBlock();
  }

  // Merges `count` consecutive partials.
  template <int kAtOnce>
  static Partial merged(const float* partials, int count, int column, float slope) {
    Partial sum = nothing();
    for (int first = 0; first < count; first += kAtOnce) {
      Partial parts[kAtOnce + 1];
      parts[kAtOnce] = sum;
      float largest = sum.statistics.largest;
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        parts[i] =
            first + i < count ? load(partials + (first + i) * kPartialFloats, column) : nothing();
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        largest = maximum(largest, parts[i].statistics.largest);
      }
      sum = {{}, {largest, 0}};
#pragma unroll
      for (const Partial& part : parts) {
        const float shrink = Block::powerOf(part.statistics.largest, largest, slope);
        sum.statistics.total = multiplyAdd(part.statistics.total, shrink, sum.statistics.total);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          sum.result.x[i] = multiplyAdd(part.result.x[i], shrink, sum.result.x[i]);
        }
      }
    }
    return sum;
  }

  template <class Kernel>
  static void finish(Kernel& kernel, Partial sum, int query, int column) {
    const ScoreAt at{query, 0, 0, 0};
    const float largest = kernel.scaled(at, sum.statistics.largest);
    const float scale = kernel.rowScale(at, largest, sum.statistics.total);
#pragma unroll
    for (float& x : sum.result.x) {
      x *= scale;
    }
    kernel.result.template storeFour<kQuery>(sum.result.x, query, column);
    if (column == 0) {
      kernel.storeRow(at, largest, sum.statistics.total);
    }
  }
};

}  // namespace nvfuser_bench::runtime
