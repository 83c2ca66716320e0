#include "fusions/compiler/cuda/scheduler.h"

#include <bit>

#include "fusions/compiler/cuda/mapping.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kLoadRegisters = 64;  // for loads in flight
// Several waves of blocks, so that the last and partial one counts for little.
constexpr int64_t kBlocksPerMultiprocessor = 16;
// Each part of a split slice pays for a block reduction, which takes this much sweeping to hide.
constexpr int64_t kMinChunksPerSplit = 2;
// A thread adds its values in one chain, whose length bounds the rounding error.
constexpr int64_t kMaxChunksPerSplit = 256;
// Each part of partial sums costs a row of memory. Its length bounds the rounding error.
constexpr int64_t kMaxSlicesPerPart = 2048;

int64_t chunksPerSplit(const StagedKernel& kernel, const Mapping& map, const GpuDescription& gpu) {
  if (!kernel.reduces() || map.fitsOneChunk()) {
    return 1;
  }
  const int64_t chunks = ceilDiv(map.length, map.chunk());
  const int64_t blocksWanted = kBlocksPerMultiprocessor * gpu.multiprocessors;
  const int64_t splits =
      2 * map.tiles >= blocksWanted ? 1 : blocksWanted / std::max<int64_t>(map.tiles, 1);
  return std::clamp(ceilDiv(chunks, splits), kMinChunksPerSplit, kMaxChunksPerSplit);
}

// A margin below 2^31 covers the indices that threads form past the end and then discard.
bool needsWideIndex(const Mapping& map, size_t tensors) {
  constexpr int64_t kLimit = (int64_t{1} << 31) - (int64_t{1} << 24);
  const std::vector<Loop> loops = map.nest.all();
  int64_t span = tripCount(loops) * map.nest.fold;
  for (size_t tensor = 0; tensor < tensors; ++tensor) {
    int64_t last = map.nest.fold;
    for (const Loop& loop : loops) {
      last += (loop.extent - 1) * loop.strides[tensor];
    }
    span = std::max(span, last);
  }
  return std::max(span, tripCount(map.nest.kept)) > kLimit;
}

std::vector<Launch> withMergeLaunches(const std::vector<Launch>& launches, int64_t tiles) {
  std::vector<Launch> all;
  for (const Launch& launch : launches) {
    if (!all.empty()) {
      Launch merge{all.back().tiling, tiles};
      merge.tiling.splits = 1;
      merge.tiling.onlyMerges = 1;
      all.push_back(merge);
    }
    all.push_back(launch);
  }
  return all;
}

int64_t workspaceBytes(const StagedKernel& kernel, const Loops& loops, int64_t splits) {
  int64_t reductions = 0;
  for (const Stage& stage : kernel.stages) {
    reductions += static_cast<int64_t>(stage.accumulators.size());
  }
  constexpr int64_t kEntryBytes = runtime::kMaxStateFloats * sizeof(float);
  return splits > 1 ? reductions * tripCount(loops.kept) * (splits + 1) * kEntryBytes : 0;
}

// The blocks, or clusters, that stay for all tiles: as many as run at once, with equal shares.
int64_t partsFor(const Mapping& map, int64_t resident, const GpuDescription& gpu) {
  const int64_t covered = map.cluster == 1
                              ? gpu.multiprocessors
                              : gpu.clusterCoverage[std::countr_zero<uint64_t>(map.cluster) - 1];
  const int64_t most =
      roundUp(ceilDiv(map.tiles, kMaxSlicesPerPart), covered / map.cluster * resident);
  return ceilDiv(map.tiles, ceilDiv(map.tiles, most));
}

// The packets whose loads are in flight together. Kept values need registers beside them.
int64_t batchOf(const StagedKernel& kernel, const Mapping& map) {
  if (kernel.partialSums() == 0 && map.holdsInShared) {
    return map.items;
  }
  if (map.holdsInShared || (map.staged && !kernel.kept.empty())) {
    return 1;  // so that each packet's place is refilled as soon as it is free
  }
  const int64_t budget = kernel.kept.empty() ? kLoadRegisters : kLoadRegisters / 2;
  return map.items * map.packets.registers <= budget ? map.items : map.packets.streamedItems();
}

// True if every thread has every packet, so that the sweeps need no bounds.
bool isExact(const Mapping& map) {
  const bool tilesAreFull = map.columns ? map.nest.inner.extent % map.tileWidth == 0 &&
                                              map.stride * map.tileWidth * map.nest.fold ==
                                                  map.threads * map.packets.lanes
                                        : tripCount(map.nest.kept) % map.groups() == 0;
  return tilesAreFull && map.length > 0 && map.length % (map.chunk() * map.cluster) == 0;
}

}  // namespace

std::optional<Schedule> schedule(const StagedKernel& kernel, const Loops& loops,
                                 const GpuDescription& gpu) {
  const std::optional<Mapping> chosen = chooseMapping(kernel, loops, gpu);
  if (!chosen) {
    return std::nullopt;
  }
  const Mapping& map = *chosen;
  runtime::Tiling tiling{.tileWidth = map.tileWidth, .fold = map.nest.fold, .tiles = map.tiles};
  if (map.cluster > 1) {
    tiling.splitLength = map.lengthPerBlock();
  } else {
    tiling.splitLength = chunksPerSplit(kernel, map, gpu) * map.chunk();
    tiling.splits = std::max<int64_t>(1, ceilDiv(map.length, tiling.splitLength));
  }
  // Past a few partials per thread, merging them in every block costs more than a launch.
  const bool mergeLaunch = kernel.reduces() && tiling.splits > 4 * map.sliceThreads;
  const runtime::SharedLayout layout = sharedLayout(kernel, map);
  const int64_t resident = residentBlocks(kernel, map, gpu);

  Schedule result{.tile = map.columns ? TileKind::Columns : TileKind::Rows, .nest = map.nest};
  result.holdsSlice = map.fitsOneChunk() && kernel.heldBytes() > 0;
  result.block = {static_cast<int>(map.threads), layout.bytes(), static_cast<int>(map.cluster)};
  result.workspaceBytes = workspaceBytes(kernel, loops, tiling.splits);
  int64_t clusters = map.tiles;
  if (kernel.partialSums() > 0) {
    result.parts = clusters = partsFor(map, resident, gpu);
  }
  result.launches =
      launchesFor(kernel, tiling, [&](int64_t splits) { return clusters * map.cluster * splits; });
  if (mergeLaunch) {
    result.launches = withMergeLaunches(result.launches, map.tiles);
  }
  result.constants = {
      {"kThreads", map.threads},
      {"kSliceThreads", map.sliceThreads},
      {"kCluster", map.cluster},
      {"kResidentBlocks", resident},
      {"kLanes", map.packets.lanes},
      {"kItems", map.items},
      {"kBatch", batchOf(kernel, map)},
      {"kOneChunk", tiling.splitLength <= map.chunk()},
      // Without bounds between the packets, the assembler moves loads up as far as it can.
      {"kExact", isExact(map) && !map.holdsInShared && hasSpareRegisters(kernel, map, resident)},
      {"kStaged", map.staged},
      {"kHoldsInShared", map.holdsInShared},
      {"kMailboxBytes", layout.mailboxBytes},
      {"kScratchBytes", layout.scratchBytes},
      {"kSplit", tiling.splits > 1},
      {"kMergeLaunch", mergeLaunch},
      {"kWideIndex", needsWideIndex(map, kernel.tensors.size())},
      map.columns ? std::pair("kFolds", map.nest.fold > 1)
                  : std::pair("kOneRun", tripCount(map.nest.outer) == 1),
  };
  if (kernel.partialSums() > 0) {
    result.constants.emplace_back("kSumsInRegisters", map.sumsInRegisters);
  }
  result.label = describeSchedule(kernel, result, tiling.splits);
  return result;
}

}  // namespace nvfuser_bench::compiler
