// What both CUDA schedules share: a block's threads form groups of Plan::kSliceThreads, one group
// for each slice of the tile. The blocks of a cluster have the same tile, and each takes a split.
#pragma once

#include "fusions/compiler/cuda/runtime/packet.cuh"
#include "fusions/compiler/cuda/runtime/shared_layout.h"

namespace nvfuser_bench::runtime {

template <bool kWide>
struct IndexType {
  using Type = int;
};

template <>
struct IndexType<true> {
  using Type = Size;
};

// kStates is the number of reduction states that a thread keeps while it sweeps.
template <class PlanType, int kStatesPerThread>
class Block {
 public:
  using Plan = PlanType;
  using Index = typename IndexType<Plan::kWideIndex != 0>::Type;
  using Place = Position<Plan, Index>;
  static constexpr int kInner = Arguments<Plan>::kInner;
  static constexpr int kStates = kStatesPerThread;
  static constexpr int kGroups = Plan::kThreads / Plan::kSliceThreads;

  explicit Block(const Arguments<Plan>& kernelArguments) : arguments(kernelArguments) {
    const Tiling& tiling = arguments.tiling;
    if constexpr (Plan::kInRounds) {
      const auto splits = static_cast<unsigned>(tiling.splits);
      const unsigned tile = blockIndex() / splits;
      tileIndex = static_cast<Index>(tiling.firstTile) + tile;
      split = blockIndex() % splits;
      stage = tile < static_cast<unsigned>(tiling.tilesBehind) ? 1 : 0;
    } else if constexpr (Plan::kSplit) {
      stage = static_cast<int>(tiling.stage);
      // Every other stage runs backwards, and so starts on what the stage before left in L2.
      const unsigned block = stage % 2 == 1 ? blockCount() - 1 - blockIndex() : blockIndex();
      const auto tiles = static_cast<unsigned>(tiling.tiles);
      tileIndex = block % tiles;
      split = block / tiles;
    } else {
      tileIndex = blockIndex() / Plan::kCluster;
      split = blockIndex() % Plan::kCluster;
    }
  }

  static constexpr SharedLayout layout() { return {Plan::kMailboxBytes, Plan::kScratchBytes, 0}; }

  float count(int index) const { return static_cast<float>(arguments.count[index]); }

  static int group() { return kGroups == 1 ? 0 : threadIndex() / Plan::kSliceThreads; }
  static int rankInGroup() { return threadIndex() % Plan::kSliceThreads; }
  bool leadsGroup() const { return hasSlice && rankInGroup() == 0; }
  bool hasTile() const { return tileIndex < static_cast<Index>(arguments.tiling.tiles); }
  bool sweeps(Index packet) const { return Plan::kExact || packet < end; }

  // One buffer serves every use, so a barrier must come before each round of writes.
  template <class T>
  static T* scratch() {
    return reinterpret_cast<T*>(sharedMemory() + layout().scratch());
  }

  // Sets aside `bytes` of shared memory for each item of each thread, and returns this thread's.
  char* reserveStaging(int bytes) {
    char* first = sharedMemory() + layout().staged() + stagedBytes_ + threadIndex() * bytes;
    stagedBytes_ += Plan::kItems * Plan::kThreads * bytes;
    return first;
  }

  const Arguments<Plan>& arguments;
  Index tileIndex;
  Index split;
  int stage = 0;       // the one that this block runs, where slices are split
  int reductions = 0;  // declared so far

  // This thread's slice, which the schedule sets.
  bool hasSlice = false;
  Index slice = 0;
  Index slices = 0;  // of the whole kernel
  Place slicePlace;

  // This thread sweeps the packets begin, begin + stride, ... below end.
  Index begin = 0;
  Index end = 0;

 protected:
  void takeSplitOf(Index packets, Index first, bool takesPart) {
    const auto length = static_cast<Index>(arguments.tiling.splitLength);
    begin = split * length + first;
    end = takesPart ? smaller<Index>(packets, (split + 1) * length) : 0;
  }

 private:
  int stagedBytes_ = 0;
};

// Where a packet starts: at `place`, and then `column` lanes further.
template <class Place, class Index>
struct PacketPlace {
  Place place;
  Index column;
};

}  // namespace nvfuser_bench::runtime
