// The main loop of a CUDA kernel over slices. For a held layer norm, each thread does this:
//
//   stage 0: load all its packets, add them to its statistics, and merge those across the slice
//   stage 1: normalise the packets, which are still in its registers, and store them
//
// Generated code supplies the arithmetic, as Kernel::perElement and Kernel::perSlice. The Tile
// (rows.cuh or columns.cuh) says which packets are this thread's.
#pragma once

#include "fusions/compiler/cuda/runtime/lookups.cuh"
#include "fusions/compiler/cuda/runtime/random.cuh"
#include "fusions/compiler/cuda/runtime/reduction.cuh"
#include "fusions/compiler/runtime/stage.h"

namespace nvfuser_bench::runtime {

// Runs a stage's arithmetic on a packet that has been fetched.
template <class Plan>
void computePacket(auto& kernel, auto stage, int item, const auto& where) {
  kernel.forOperands(stage, [&](auto& operand) { operand.enter(item, where); });
#pragma unroll
  for (int lane = 0; lane < Plan::kLanes; ++lane) {
    kernel.perElement(stage, ElementAt{item, lane});
  }
  kernel.forOperands(stage, [&](auto& operand) { operand.leave(item, where); });
}

template <class Tile, class Kernel>
class Run {
  using Plan = typename Tile::Plan;
  using Index = typename Tile::Index;
  // With partial sums, a block takes many tiles, and loads each while it works on the one before.
  static constexpr bool kStays = Plan::kPartialSums > 0;

 public:
  Run(Tile& tile, Kernel& kernel) : tile_(tile), next_(tile), kernel_(kernel) {}

  void allTiles() {
    awaitEarlierLaunch();
    if constexpr (Plan::kMergeThreads > 0) {
      if (tile_.arguments.tiling.onlyMerges) {
        return runMergeLaunch();
      }
    }
    if constexpr (Plan::kStaged) {
      forStages<Plan::kSweeps>([&](auto stage) {
        refill<0, Plan::kItems>(stage);
        endCopyGroup();
      });
    }
    kernel_.forSliceInputs([&](auto& input) { input.fetchFor(tile_); });
    do {
      kernel_.forSliceInputs([](auto& input) { input.takeFetched(); });
      if constexpr (kStays) {
        next_.selectNext();
        kernel_.forSliceInputs([&](auto& input) { input.fetchFor(next_); });
      }
      forStages<Plan::kStages>([&](auto stage) {
        if constexpr (Plan::kSplit) {
          runSplit(stage);
        } else {
          run(stage);
        }
      });
    } while (selectNext());
    forStages<Plan::kSweeps>(
        [&](auto stage) { kernel_.forOperands(stage, [](auto& operand) { operand.finish(); }); });
  }

 private:
  bool selectNext() {
    if constexpr (kStays) {
      return tile_.selectNext();
    } else {
      return false;
    }
  }

  template <int kEnd, int kStage = 0>
  static void forStages(auto visit) {
    if constexpr (kStage < kEnd) {
      visit(Stage<kStage>{});
      forStages<kEnd, kStage + 1>(visit);
    }
  }

  template <int kBegin, int kEnd>
  static void forPackets(const Tile& tile, Index first, auto visit) {
#pragma unroll
    for (int item = kBegin; item < kEnd; ++item) {
      if (const Index packet = first + item * tile.stride(); tile.sweeps(packet)) {
        visit(item, tile.locate(packet));
      }
    }
  }

  template <int kBegin, int kEnd, int kStage>
  void refill(Stage<kStage> stage) {
    if (next_.hasTile()) {
      forPackets<kBegin, kEnd>(next_, next_.begin, [&](int item, const auto& where) {
        kernel_.forOperands(stage, [&](auto& x) { x.template refill<kStage>(item, where); });
      });
    }
  }

  // A chunk is Plan::kItems packets of one thread, loaded a batch at a time. There is no barrier
  // inside a chunk, so threads may sweep different numbers of them.
  static constexpr int endOfBatch(int begin) { return smaller(begin + Plan::kBatch, Plan::kItems); }

  template <int kBegin, int kStage>
  void fetchBatch(Stage<kStage> stage, Index first) {
    forPackets<kBegin, endOfBatch(kBegin)>(tile_, first, [&](int item, const auto& where) {
      kernel_.forOperands(stage, [&](auto& x) { x.template fetch<kStage>(item, where); });
    });
    if constexpr (kStays && Plan::kStaged && !Plan::kHoldsInShared) {
      refill<kBegin, endOfBatch(kBegin)>(stage);
    }
  }

  template <int kBegin, int kStage>
  void sweepFromFetched(Stage<kStage> stage, Index first) {
    constexpr int kEnd = endOfBatch(kBegin);
    if constexpr (Plan::kItems > 4 || Plan::kPartialSums > 0) {
      forget(first);  // recompute the addresses, since keeping them all would spill
    }
    forPackets<kBegin, kEnd>(tile_, first, [&](int item, const auto& where) {
      computePacket<Plan>(kernel_, stage, item, where);
    });
    if constexpr (kStays && Plan::kHoldsInShared) {
      refill<kBegin, kEnd>(stage);
    }
    if constexpr (kEnd < Plan::kItems) {
      fetchBatch<kEnd>(stage, first);
      sweepFromFetched<kEnd>(stage, first);
    }
  }

  void open(auto stage) {
    kernel_.perSlice(stage, SliceAt{});
    kernel_.forOperands(stage, [](auto& operand) { operand.open(); });
  }

  // Each stage commits one group of asynchronous copies for the next tile. So the copies that this
  // stage needs are kSweeps groups old, and the newer ones may stay pending. An input that stays in
  // shared memory is refilled only by the last stage, so then stage 0 must wait for all groups.
  template <int kStage>
  void sweepOnlyChunk(Stage<kStage> stage) {
    if constexpr (Plan::kStaged) {
      awaitCopies<(kStage == 0 && Plan::kHoldsInShared ? 0 : Plan::kSweeps - 1)>();
    }
    fetchBatch<0>(stage, tile_.begin);
    open(stage);
    sweepFromFetched<0>(stage, tile_.begin);
    if constexpr (Plan::kStaged && kStays) {
      endCopyGroup();
    }
  }

  void sweepChunks(auto stage) {
    open(stage);
#pragma unroll 1
    for (Index first = tile_.begin; first < tile_.end; first += Plan::kItems * tile_.stride()) {
      fetchBatch<0>(stage, first);
      sweepFromFetched<0>(stage, first);
      kernel_.forOperands(stage, [](auto& operand) { operand.endChunk(); });
    }
  }

  template <int kStage>
  void exchange(Stage<kStage> stage) {
    if constexpr (kStage + 1 < Plan::kStages) {
      mailbox_.awaitPeers();
      kernel_.forOperands(stage, [&](auto& operand) { operand.post(mailbox_); });
      mailbox_.deliver();
      kernel_.forOperands(stage, [&](auto& operand) { operand.receive(mailbox_); });
      mailbox_.endExchange();
    }
  }

  template <int kStage>
  void run(Stage<kStage> stage) {
    if constexpr (kStage == Plan::kSweeps) {
      open(stage);
    } else {
      if constexpr (Plan::kOneChunk) {
        sweepOnlyChunk(stage);
      } else {
        sweepChunks(stage);
      }
      kernel_.forOperands(stage, [](auto& operand) { operand.close(); });
      exchange(stage);
    }
  }

  void runMergeLaunch() {
    forStages<Plan::kStages - 1>([&](auto stage) {
      if (stage.kIndex == tile_.stage) {
        kernel_.forOperands(stage, [](auto& operand) { operand.saveTotal(); });
      }
    });
  }

  // Where slices are split, a block runs only one stage. It gets the earlier stages' results from
  // the workspace: either as partials, which it merges, or as totals from a merge launch.
  template <int kStage>
  void runSplit(Stage<kStage> stage) {
    if (kStage == tile_.stage) {
      run(stage);
      kernel_.forOperands(stage, [](auto& operand) { operand.savePartial(); });
    } else if (kStage < tile_.stage && Plan::kMergeThreads > 0) {
      kernel_.forOperands(stage, [](auto& operand) { operand.loadTotal(); });
    } else if (kStage < tile_.stage) {
      kernel_.forOperands(stage, [](auto& operand) { operand.mergePartials(); });
      exchange(stage);
    }
  }

  Tile& tile_;
  Tile next_;
  Kernel& kernel_;
  Mailbox<Tile> mailbox_;
};

}  // namespace nvfuser_bench::runtime

#define NVFUSER_KERNEL(name)                                                               \
  NVFUSER_ENTRY(name, Plan::kThreads, Plan::kResidentBlocks, Arguments<Plan>, arguments) { \
    Tile tile(arguments);                                                                  \
    Kernel kernel{tile};                                                                   \
    Run<Tile, Kernel>(tile, kernel).allTiles();                                            \
  }
