// What both directions of attention share on Hopper: the roles of a block's warpgroups, and the
// barriers by which tiles pass from the producer to the consumers (Shah et al., 2024).
#pragma once

#include "fusions/compiler/cuda/runtime/attention_operands.cuh"
#include "fusions/compiler/cuda/runtime/attention_scores.cuh"
#include "fusions/compiler/cuda/runtime/warpgroup_products.cuh"

namespace nvfuser_bench::runtime {

// One for each matrix that the kernel reads. Those are its first tensors.
template <class Plan>
struct TensorMaps {
  TensorMap map[Plan::kTensorMaps];
};

// One use of a buffer in shared memory. Its barriers change their parity with each use.
struct SlotUse {
  int slot;
  int parity;
};

template <class Plan, bool kIsBackward>
class WarpgroupBlock : public AttentionPlace<Plan, Plan::kConsumers * WarpgroupLayout::kGroupRows> {
  using Layout = WarpgroupLayout;
  using Place = AttentionPlace<Plan, Plan::kConsumers * Layout::kGroupRows>;

 public:
  using Place::kOwn;
  using Place::kStreamed;
  static constexpr Layout layout() {
    return {Plan::kDim, Plan::kConsumers, kStreamed, Plan::kSlots, Plan::kRandoms, kIsBackward};
  }
  static constexpr int kThreads = layout().threads();

  // For the softmax and the operands.
  static constexpr bool kShrinksLater = true;
  static constexpr int kQueryPitch = Layout::kStatisticsBytes;
  static constexpr int kDrawingThreads = 32;
  static constexpr int kRandomPadding = Layout::kRandomPadding;
  static int randomOffsetOf(const ScoreTile& /*tile*/) {
    return (threadIndex() / 32 - kGroupWarps) * kWarpRandomBytes;
  }

  WarpgroupBlock(const Arguments<Plan>& kernelArguments, const TensorMaps<Plan>& tensorMaps)
      : Place(kernelArguments), maps(tensorMaps) {}

  char* allocateRandoms() { return sharedMemory() + kRandomStart + randoms_++ * kRandomBytes; }

  // Returns the place of a float among the first query's statistics, or 0 if there is no room.
  int allocateStatistic() {
    const int offset = 4 * statistics_++;
    return kIsBackward && offset < kQueryPitch ? kStatisticsStart + offset : 0;
  }

  template <bool kOwnsKeys>
  static ScoreAt scoreAt(const ScoreTile& tile, int own, int column) {
    const int row = laneIndex() / 4;
    const int first = laneIndex() % 4 * 2;
    const ScoreAt at =
        kOwnsKeys ? ScoreAt{first, row, column, 8 * own} : ScoreAt{row, first, 8 * own, column};
    constexpr int kRandomPitch = 2 * (kOwnsKeys ? Layout::kWarpRows : kStreamed) + kRandomPadding;
    const int query = at.query + (kOwnsKeys ? 0 : warpRow());
    // The steps are added last, so that they become constants of the load instructions.
    const int firstRandom = randomOffsetOf(tile) + at.query * kRandomPitch + 2 * at.key;
    const int firstStatistic = tile.set * kStatisticsSetBytes + query * kQueryPitch;
    return {tile.query + query,
            tile.key + at.key + (kOwnsKeys ? warpRow() : 0),
            at.queryStep,
            at.keyStep,
            firstRandom + (at.queryStep * kRandomPitch + 2 * at.keyStep),
            firstStatistic + at.queryStep * kQueryPitch};
  }

  const TensorMaps<Plan>& maps;

 protected:
  // The own tiles' barriers come after those of the ring.
  static constexpr int kOwnSlot = Plan::kSlots;

  // Calls produce(index) or consume(index), by this thread's role, for each tile of this block.
  void runRoles(auto produce, auto consume) {
    if (threadIndex() == 0) {
      openBarriers();
    }
    syncBlock();
    awaitEarlierLaunch();
    if (warp_ < kGroupWarps) {
      giveUpRegisters<layout().producerRegisters()>();
      // In the backward pass, each thread copies the statistics of one query.
      if (kIsBackward || threadIndex() == 0) {
        forTiles(produce);
        endCopyGroup();
        awaitCopies<0>();
      }
    } else {
      takeRegisters<layout().consumerRegisters()>();
      forTiles(consume);
    }
  }

  SlotUse nextSlot() {
    const SlotUse use = ring_;
    ring_ = use.slot + 1 < Plan::kSlots ? SlotUse{use.slot + 1, use.parity}
                                        : SlotUse{0, use.parity ^ 1};
    return use;
  }

  SlotUse nextOwn() { return {kOwnSlot, ownParity_ ^= 1}; }

  // Two sets serve the own queries in turn, since a consumer releases its tiles before it has read
  // their statistics for the last time.
  static int statisticsSetOf(SlotUse use) {
    return use.slot + (use.slot == kOwnSlot ? use.parity : 0);
  }
  static char* statisticsOf(SlotUse use) {
    return sharedMemory() + statisticsSetOf(use) * kStatisticsSetBytes;
  }

  static SwizzledTile<kStreamed> tileIn(SlotUse use) {
    return {kSlotStart + static_cast<unsigned>(use.slot) * kSlotBytes};
  }
  static SwizzledTile<kOwn> ownTile(unsigned index) { return {index * kOwnBytes}; }
  SwizzledTile<kOwn> consumersRows(unsigned index) const {
    return {ownTile(index).start + consumer() * Layout::kGroupRows * Layout::kRowBytes};
  }

  // The producer waits until the slot is free, and then fills it with rows from `first` on.
  static void awaitFree(SlotUse use) { awaitBarrier(freeBarrier(use.slot), use.parity ^ 1); }

  static void fill(SlotUse use, int first, const auto& matrix) {
    startFilling(use, kSlotBytes,
                 [&](void* barrier) { matrix.fetch(tileIn(use), first, barrier); });
  }

  static void fillOwn(SlotUse use, int first, const auto&... matrices) {
    startFilling(use, kSlotStart, [&](void* barrier) {
      int index = 0;
      (matrices.fetch(ownTile(index++), first, barrier), ...);
    });
  }

  // A consumer waits until the slot is filled, and releases it once its products have read it.
  static void awaitFilled(SlotUse use) { awaitBarrier(filledBarrier(use.slot), use.parity); }
  static void release(SlotUse use) { arriveAsWarp(freeBarrier(use.slot)); }

  // The consumers start their products in turn. So one takes its exponentials while the tensor
  // cores work for another.
  void awaitTurn() {
    if constexpr (Plan::kTakesTurns) {
      awaitBarrier(turnBarrier(consumer()), turnParity_ ^= 1);
    }
  }

  void passTurn() const {
    if constexpr (Plan::kTakesTurns) {
      arriveAsWarp(turnBarrier(consumer() + 1 < Plan::kConsumers ? consumer() + 1 : 0));
    }
  }

  // The first of a consumer warp's rows, among the block's.
  static int warpRow() { return (threadIndex() / 32 - kGroupWarps) * Layout::kWarpRows; }

  template <bool kOwnsKeys>
  static void drawRandoms(auto& kernel, ScoreTile tile) {
    if constexpr (Plan::kRandoms > 0) {
      (kOwnsKeys ? tile.key : tile.query) += warpRow();
      syncWarp();
      kernel.forOperands([&](auto& operand) {
        constexpr int kRows = Layout::kWarpRows;
        operand.template draw<kOwnsKeys ? kStreamed : kRows, kOwnsKeys ? kRows : kStreamed>(tile);
      });
      syncWarp();
    }
  }

 private:
  static constexpr int kGroupWarps = Layout::kGroupThreads / 32;
  static constexpr int kOwnBytes = layout().ownBytes();
  static constexpr int kSlotStart = layout().slotStart();
  static constexpr int kSlotBytes = layout().slotBytes();
  static constexpr int kStatisticsStart = layout().statisticsStart();
  static constexpr int kStatisticsSetBytes = layout().statisticsSetBytes();
  static constexpr int kRandomStart = layout().randomStart();
  static constexpr int kRandomBytes = layout().randomBytes();
  static constexpr int kWarpRandomBytes = layout().warpRandomBytes();
  static constexpr int kBarrierStart = layout().barrierStart();

  int consumer() const { return static_cast<unsigned>(warp_) / kGroupWarps - 1; }

  static char* barrier(int number) { return sharedMemory() + kBarrierStart + 8 * number; }
  static char* filledBarrier(int slot) { return barrier(2 * slot); }
  static char* freeBarrier(int slot) { return barrier(2 * slot + 1); }
  static char* turnBarrier(int consumer) { return barrier(2 * (kOwnSlot + 1) + consumer); }

  static void openBarriers() {
    for (int slot = 0; slot <= kOwnSlot; ++slot) {
      openBarrier(filledBarrier(slot), kIsBackward ? 1 + Layout::kGroupThreads : 1);
      openBarrier(freeBarrier(slot), Plan::kConsumers * kGroupWarps);
    }
    for (int consumer = 0; consumer < Plan::kConsumers; ++consumer) {
      openBarrier(turnBarrier(consumer), kGroupWarps);
    }
    publishBarriers();
  }

  static void arriveAsWarp(void* barrier) {
    if (laneIndex() == 0) {
      arrive(barrier);
    }
  }

  static void startFilling(SlotUse use, int bytes, auto fetch) {
    if constexpr (kIsBackward) {
      arriveAfterCopies(filledBarrier(use.slot));
    }
    if (threadIndex() == 0) {
      expectBytes(filledBarrier(use.slot), bytes);
      fetch(filledBarrier(use.slot));
    }
  }

  // A block stays for many tiles, so the next one's rows arrive while it finishes the last. Every
  // other round takes the blocks in reverse, which evens out the work under a causal mask.
  void forTiles(auto visit) {
    const auto count =
        static_cast<unsigned>(tripCount<0, Plan::kKeptLoops>(this->arguments) * this->tiles());
    unsigned own = blockIndex();
#pragma unroll 1
    for (unsigned first = 0; first + own < count; first += blockCount()) {
      visit(this->selectTile(first + own));
      own = blockCount() - 1 - own;
    }
  }

  int warp_ = warpIndex();
  SlotUse ring_{0, 0};
  int ownParity_ = 1;
  int turnParity_ = consumer() == 0 ? 0 : 1;  // the first consumer need not wait for its first turn
  int randoms_ = 0;
  int statistics_ = 0;
};

template <class Tile, int kTensor>
class Matrix : public StoredMatrix<Tile, kTensor> {
 public:
  using StoredMatrix<Tile, kTensor>::StoredMatrix;

  // Starts to copy the rows from `first` on. Those past the end become zeros.
  template <int kRows>
  void fetch(SwizzledTile<kRows> to, int first, void* barrier) const {
    constexpr int kBox = WarpgroupLayout::kBoxSize;
    int at[2 + WarpgroupLayout::kMostBatchLoops] = {};
#pragma unroll
    for (int loop = 0; loop < Tile::Plan::kKeptLoops; ++loop) {
      // Along a loop that repeats the tensor, its map has a size of 1.
      at[2 + loop] = this->stride(loop) != 0 ? static_cast<int>(this->tile_.batch.index[loop]) : 0;
    }
#pragma unroll
    for (int row = 0; row < kRows; row += kBox) {
#pragma unroll
      for (int column = 0; column < Tile::Plan::kDim; column += kBox) {
        at[0] = column;
        at[1] = first + row;
        startBoxCopy(sharedMemory() + to.start + to.offsetOf(row, column),
                     this->tile_.maps.map[kTensor], at, barrier);
      }
    }
  }
};

}  // namespace nvfuser_bench::runtime

#define NVFUSER_TILED_KERNEL(name)                                                            \
  NVFUSER_ENTRY_WITH_MAPS(name, Tile::kThreads, Arguments<Plan>, arguments, TensorMaps<Plan>, \
                          maps) {                                                             \
    Tile tile(arguments, maps);                                                               \
    Kernel kernel{tile};                                                                      \
    tile.run(kernel);                                                                         \
  }
