// Where an attention block is in its tensors, and where each of its scores is.
#pragma once

#include "fusions/compiler/cuda/runtime/fragments.cuh"

namespace nvfuser_bench::runtime {

// One score. Its place is a part that differs between lanes plus a constant, which keeps the
// arithmetic out of the loops.
struct ScoreAt {
  int query;
  int key;
  int queryStep;
  int keyStep;
  int randomOffset = 0;  // in a tile of random numbers, in bytes
  int queryOffset = 0;   // of its query's statistics in shared memory, in bytes
};

// Where a tile of scores starts, and which of several buffers in shared memory serves it.
struct ScoreTile {
  int query;
  int key;
  int set;
};

struct Span {
  int begin;
  int end;
};

// A block keeps kOwnRows queries or keys, and streams through the others kStreamedRows at a time.
template <class PlanType, int kOwnRows>
class AttentionPlace {
 public:
  using Plan = PlanType;
  using Element = typename Plan::Element;
  // The numbers of the loops.
  static constexpr int kDepth = Plan::kKeptLoops;
  static constexpr int kQuery = kDepth + 2;
  static constexpr int kKey = kDepth + 3;
  static constexpr int kOwn = kOwnRows;
  static constexpr int kStreamed = Plan::kStreamedRows;

  template <int kColumns>
  using Sums = Fragments<Element, Plan::kRowTiles, kColumns>;

  explicit AttentionPlace(const Arguments<Plan>& kernelArguments) : arguments(kernelArguments) {}

  float count(int index) const { return static_cast<float>(arguments.count[index]); }
  int extent(int loop) const { return static_cast<int>(arguments.extent[loop]); }

  const Arguments<Plan>& arguments;
  Position<Plan, Size> batch;

 protected:
  // Each head has this many tiles of own rows. In the backward pass the keys' tiles come first.
  int tiles() const { return static_cast<int>(arguments.tiling.tiles); }

  // Moves to the head of a tile that is counted over all heads, and returns its index in the head.
  int selectTile(unsigned number) {
    batch.template locate<0, Plan::kKeptLoops>(arguments, number / static_cast<unsigned>(tiles()));
    return number % static_cast<unsigned>(tiles());
  }

  // The last queries come first, since under a causal mask they take longest.
  int firstQueryOf(int index) const { return (tiles() - 1 - index) * kOwn; }

  // The rows of loop kOther that the block's own rows from `first` on can give weight to.
  template <int kOther>
  Span streamedSpan(int first) const {
    const int lowest = static_cast<int>(arguments.count[Plan::kCounts - 2]);
    const int highest = static_cast<int>(arguments.count[Plan::kCounts - 1]);
    const int begin = first + (kOther == kKey ? lowest : -highest);
    return {begin > 0 ? begin / kStreamed * kStreamed : 0,
            smaller(extent(kOther), first + kOwn + (kOther == kKey ? highest : -lowest))};
  }
};

}  // namespace nvfuser_bench::runtime
