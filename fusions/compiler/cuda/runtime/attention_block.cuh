// What both directions of attention share with mma.sync: how a block uses its shared memory.
#pragma once

#include "fusions/compiler/cuda/runtime/attention_matrix.cuh"
#include "fusions/compiler/cuda/runtime/attention_scores.cuh"

namespace nvfuser_bench::runtime {

// Waits for the copies, and until every warp is done with what the next copies will overwrite.
inline void awaitTiles() {
  endCopyGroup();
  awaitCopies<0>();
  syncBlock();
}

template <class Plan, bool kIsBackward>
class AttentionBlock : public AttentionPlace<Plan, AttentionLayout::kTileRows * Plan::kRowTiles> {
  using Place = AttentionPlace<Plan, AttentionLayout::kTileRows * Plan::kRowTiles>;

 public:
  using Place::kOwn;
  using Place::kStreamed;
  using Place::Place;
  static constexpr AttentionLayout layout() {
    return {Plan::kDim, Plan::kRowTiles, kStreamed, Plan::kRandoms, kIsBackward};
  }
  static constexpr int kPitch = layout().pitch();
  static constexpr int kRandomBytes = layout().randomBytes();
  static constexpr int kSets = layout().sets();

  // For the softmax and the operands.
  static constexpr bool kShrinksLater = false;
  static constexpr int kQueryPitch = kPitch;
  static constexpr int kDrawingThreads = AttentionLayout::kThreads;
  static constexpr int kRandomPadding = AttentionLayout::kPadding;
  static int randomOffsetOf(const ScoreTile& tile) { return tile.set * kRandomBytes; }

  char* allocateRandoms() {
    constexpr int kStart = layout().randomStart();
    return sharedMemory() + kStart + kSets * kRandomBytes * randoms_++;
  }

  // In the backward pass, the padding after each query's row has room for a few of its statistics.
  // Returns a float's offset from the start of the row, or 0 if there is no room.
  int allocateStatistic() {
    const int offset = 2 * Plan::kDim + 4 * statistics_++;
    return kIsBackward && offset < kPitch ? offset : 0;
  }

  // Random tiles hold rows of keys, whichever the block's own rows are.
  template <bool kOwnsKeys>
  static ScoreAt scoreAt(const ScoreTile& tile, int own, int column) {
    const int row = warpRow() + laneIndex() / 4;
    const int first = laneIndex() % 4 * 2;
    const ScoreAt at =
        kOwnsKeys ? ScoreAt{first, row, column, 8 * own} : ScoreAt{row, first, 8 * own, column};
    constexpr int kRandomPitch = 2 * (kOwnsKeys ? kOwn : kStreamed) + kRandomPadding;
    const int firstQueryRow = kOwnsKeys ? kSets * kOwn + 2 * tile.set * kStreamed : 0;
    return {
        tile.query + at.query,
        tile.key + at.key,
        at.queryStep,
        at.keyStep,
        randomOffsetOf(tile) + (at.query + at.queryStep) * kRandomPitch + 2 * (at.key + at.keyStep),
        (firstQueryRow + at.query + at.queryStep) * kPitch};
  }

 protected:
  static int warpRow() { return threadIndex() / 32 * 16 * Plan::kRowTiles; }
  static char* ownTile(int index) { return sharedMemory() + index * kOwn * kPitch; }
  static char* streamedTile(int index) { return ownTile(kSets) + index * kStreamed * kPitch; }

  template <bool kOwnsKeys, class Kernel>
  static void drawRandoms(Kernel& kernel, const ScoreTile& tile) {
    kernel.forOperands([&](auto& operand) {
      operand.template draw<kOwnsKeys ? kStreamed : kOwn, kOwnsKeys ? kOwn : kStreamed>(tile);
    });
  }

 private:
  int randoms_ = 0;
  int statistics_ = 0;
};

}  // namespace nvfuser_bench::runtime

#define NVFUSER_TILED_KERNEL(name)                                                \
  NVFUSER_ENTRY(name, AttentionLayout::kThreads, 2, Arguments<Plan>, arguments) { \
    awaitEarlierLaunch();                                                         \
    Tile tile(arguments);                                                         \
    Kernel kernel{tile};                                                          \
    tile.run(kernel);                                                             \
  }
