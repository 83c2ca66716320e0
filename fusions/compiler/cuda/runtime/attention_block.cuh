// What all attention kernels share: a block's place, and that of each of its scores.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_layout.h"
#include "fusions/compiler/cuda/runtime/fragments.cuh"
#include "fusions/compiler/runtime/attention_heads.h"

namespace nvfuser_bench::runtime {

// The place of one score. Its query is `query + queryStep`, where the first part depends on the
// lane and the second is a compile-time constant. Keeping them apart keeps index arithmetic out of
// the loops. The same holds for its key.
struct ScoreAt {
  int query;
  int key;
  int queryStep;
  int keyStep;
  int randomOffset = 0;  // in a tile of random numbers, in bytes
  int queryOffset = 0;   // of its query's row in shared memory, in bytes
};

// Where a tile of scores starts, and which set of shared memory serves it.
struct ScoreTile {
  int query;
  int key;
  int set;
};

struct Span {
  int begin;
  int end;
};

// Waits for the copies, and until every warp is done with what the next copies will overwrite.
inline void awaitTiles() {
  endCopyGroup();
  awaitCopies<0>();
  syncBlock();
}

template <class PlanType, AttentionKind kKind>
class AttentionBlock {
 public:
  using Plan = PlanType;
  using Element = typename Plan::Element;
  static constexpr int kDepth = Plan::kKeptLoops;
  static constexpr int kQuery = kDepth + 2;
  static constexpr int kKey = kDepth + 3;
  static constexpr AttentionLayout layout() {
    return {kKind,       Plan::kHeadSize, Plan::kRowTiles, Plan::kStreamedRows,
            Plan::kSets, Plan::kRandoms};
  }
  static constexpr int kDim = layout().dim();
  static constexpr int kPitch = layout().pitch();
  static constexpr int kOwn = layout().ownRows();
  static constexpr int kStreamed = layout().streamedRows;
  static constexpr int kRandomBytes = layout().randomBytes();
  static constexpr int kSets = Plan::kSets;
  static constexpr int kOwnTiles = layout().ownTiles();

  template <int kColumns>
  using Sums = Fragments<Element, kPitch, Plan::kRowTiles, kColumns>;

  explicit AttentionBlock(const Arguments<Plan>& kernelArguments) : arguments(kernelArguments) {
    if constexpr (kSumsOverGroup) {
      locateKeyHead(batch, arguments, headIndex());
    } else {
      batch.template locate<0, Plan::kKeptLoops>(arguments, headIndex());
    }
  }

  float count(int index) const { return static_cast<float>(arguments.count[index]); }
  // The keys end at the sequence's length, once limitKeys() has found it.
  int extent(int loop) const {
    return Plan::kHasLengths && loop == kKey ? keys_ : static_cast<int>(arguments.extent[loop]);
  }
  char* allocateRandoms() {
    constexpr int kStart = layout().randomStart();
    return sharedMemory() + kStart + kSets * kRandomBytes * randoms_++;
  }

  // In the backward pass, the padding after each query's row has room for a few of its statistics.
  // Returns a float's offset from the start of the row, or 0 if there is no room.
  int allocateBesideQuery() {
    const int offset = 2 * kDim + 4 * floatsBesideQuery_++;
    return kKind == AttentionKind::Backward && offset < kPitch ? offset : 0;
  }

  const Arguments<Plan>& arguments;
  Position<Plan, Size> batch;

 protected:
  static constexpr bool kSumsOverGroup = kKind == AttentionKind::Backward && Plan::kGroupLoops > 0;

  // A head's blocks are neighbours, so that they meet in L2. But blocks that sum over a group take
  // several times as long as the others, so those of all heads start first.
  unsigned headIndex() const {
    return kSumsOverGroup ? blockIndex() % (blockCount() / tiles()) : blockIndex() / tiles();
  }
  int tileIndex() const {
    return kSumsOverGroup ? blockIndex() / (blockCount() / tiles()) : blockIndex() % tiles();
  }
  unsigned tiles() const { return static_cast<unsigned>(arguments.tiling.tiles); }

  template <class Kernel>
  void limitKeys(Kernel& kernel) {
    if constexpr (Plan::kHasLengths) {
      keys_ = keysBefore(kernel.length(ScoreAt{}), static_cast<int>(arguments.extent[kKey]));
    }
  }

  static int warpRow() {
    return kKind == AttentionKind::Decoding ? 0 : threadIndex() / 32 * 16 * Plan::kRowTiles;
  }
  static char* ownTile(int index) { return sharedMemory() + index * kOwn * kPitch; }
  static char* streamedTile(int index) { return ownTile(kOwnTiles) + index * kStreamed * kPitch; }

  // The rows of loop kOther that the block's own rows from `first` on can give weight to.
  template <int kOther>
  Span streamedSpan(int first) const {
    const int lowest = static_cast<int>(arguments.count[Plan::kCounts - 2]);
    const int highest = static_cast<int>(arguments.count[Plan::kCounts - 1]);
    const int begin = first + (kOther == kKey ? lowest : -highest);
    return {begin > 0 ? begin / kStreamed * kStreamed : 0,
            smaller(extent(kOther), first + kOwn + (kOther == kKey ? highest : -lowest))};
  }

  // Random tiles hold rows of keys, whichever the block's own rows are.
  template <bool kOwnsKeys>
  static ScoreAt scoreAt(const ScoreTile& tile, int own, int column) {
    const int row = warpRow() + laneIndex() / 4;
    const int first = laneIndex() % 4 * 2;
    const ScoreAt at =
        kOwnsKeys ? ScoreAt{first, row, column, 8 * own} : ScoreAt{row, first, 8 * own, column};
    constexpr int kRandomPitch = 2 * (kOwnsKeys ? kOwn : kStreamed) + AttentionLayout::kPadding;
    const int firstQueryRow = kOwnsKeys ? kOwnTiles * kOwn + 2 * tile.set * kStreamed : 0;
    return {tile.query + at.query,
            tile.key + at.key,
            at.queryStep,
            at.keyStep,
            tile.set * kRandomBytes + (at.query + at.queryStep) * kRandomPitch +
                2 * (at.key + at.keyStep),
            (firstQueryRow + at.query + at.queryStep) * kPitch};
  }

  template <bool kOwnsKeys, class Kernel>
  static void drawRandoms(Kernel& kernel, const ScoreTile& tile) {
    kernel.forOperands([&](auto& operand) {
      operand.template draw<kOwnsKeys ? kStreamed : kOwn, kOwnsKeys ? kOwn : kStreamed>(tile);
    });
  }

 private:
  int keys_ = 0;
  int randoms_ = 0;
  int floatsBesideQuery_ = 0;
};

}  // namespace nvfuser_bench::runtime

#define NVFUSER_TILED_KERNEL(name)                                                \
  NVFUSER_ENTRY(name, AttentionLayout::kThreads, 2, Arguments<Plan>, arguments) { \
    awaitEarlierLaunch();                                                         \
    Tile tile(arguments);                                                         \
    Kernel kernel{tile};                                                          \
    tile.run(kernel);                                                             \
  }
