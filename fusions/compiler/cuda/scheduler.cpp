// From a choice to the launches, and to the constants that the source is specialised on.
#include "fusions/compiler/cuda/scheduler.h"

#include "fusions/compiler/cuda/launch_work.h"
#include "fusions/compiler/cuda/mapping.h"

namespace nvfuser_bench::compiler {

namespace {

// Each block leaves a row of partial sums in memory, so few blocks are better. But a thread adds
// its slices in one chain, whose length must be bounded to bound the rounding error.
constexpr int64_t kMaxSlicesPerPart = 2048;

std::vector<Launch> withMergeLaunches(const std::vector<Launch>& launches, int64_t mergeBlocks) {
  std::vector<Launch> all;
  for (const Launch& launch : launches) {
    if (!all.empty()) {
      Launch merge{all.back().tiling, mergeBlocks};
      merge.tiling.splits = 1;
      merge.tiling.onlyMerges = 1;
      all.push_back(merge);
    }
    all.push_back(launch);
  }
  return all;
}

// Each launch runs the second stage of one round of tiles, and the first stage of the next.
std::vector<Launch> launchesInRounds(runtime::Tiling tiling, const Mapping& map) {
  std::vector<Launch> launches;
  tiling.partials = tiling.splits;
  while (tiling.firstTile < map.tiles()) {
    const int64_t fresh =
        std::min<int64_t>(map.tilesPerRound, map.tiles() - tiling.firstTile - tiling.tilesBehind);
    tiling.tiles = tiling.tilesBehind + fresh;
    launches.push_back({tiling, tiling.tiles * tiling.splits});
    tiling.firstTile += tiling.tilesBehind;
    tiling.tilesBehind = fresh;
  }
  return launches;
}

int64_t workspaceBytes(const StagedKernel& kernel, const Mapping& map) {
  int64_t reductions = 0;
  for (const Stage& stage : kernel.stages) {
    reductions += static_cast<int64_t>(stage.accumulators.size());
  }
  return map.splits() > 1 ? reductions * map.slices() * (map.splits() + 1) * kPartialBytes : 0;
}

// A kernel with partial sums is persistent: each block, or cluster, takes many tiles. This is their
// number: as many as can run at once, with equal shares of the tiles.
int64_t partsFor(const Mapping& map, const GpuDescription& gpu) {
  const int64_t atOnce = gpu.coveredByClusters(map.cluster) / map.cluster * map.residentBlocks;
  const int64_t most = roundUp(ceilDiv(map.tiles(), kMaxSlicesPerPart), atOnce);
  return ceilDiv(map.tiles(), ceilDiv(map.tiles(), most));
}

// True if every thread has every packet, so that the sweeps need no bounds.
bool isExact(const Mapping& map) {
  const bool tilesAreFull = map.columns ? map.nest.inner.extent % map.slicesPerBlock == 0 &&
                                              map.threads % map.rowThreads() == 0
                                        : map.slices() % map.slicesPerBlock == 0;
  return tilesAreFull && map.length() > 0 && map.length() % (map.chunk() * map.cluster) == 0;
}

// True if the kernel would still fit with an eighth fewer registers. One that has had to move its
// partial sums to memory has none to spare.
bool hasSpareRegisters(const StagedKernel& kernel, const Mapping& map) {
  return map.sumsInRegisters &&
         map.residentBlocks * map.threads * registersPerThread(kernel, map) <=
             kRegistersPerBlock / 8 * 7;
}

Constants constantsOf(const StagedKernel& kernel, const Mapping& map) {
  const runtime::SharedLayout layout = sharedLayout(kernel, map);
  Constants constants{
      {"kThreads", map.threads},
      {"kSliceThreads", map.sliceThreads()},
      {"kCluster", map.cluster},
      {"kResidentBlocks", map.residentBlocks},
      {"kLanes", map.packets.lanes},
      {"kItems", map.items},
      {"kBatch", batchOf(kernel, map)},
      {"kOneChunk", map.chunksPerBlock == 1},
      // Without bounds checks the assembler hoists every load, which needs spare registers.
      {"kExact", isExact(map) && !map.holdsInShared() && hasSpareRegisters(kernel, map)},
      {"kStaged", map.isStaged()},
      {"kHoldsInShared", map.holdsInShared()},
      {"kMailboxBytes", layout.mailboxBytes},
      {"kScratchBytes", layout.scratchBytes},
      {"kSplit", map.splits() > 1},
      {"kInRounds", map.tilesPerRound > 0},
      {"kMergeThreads", mergeThreads(kernel, map)},
      {"kWideIndex",
       needsWideIndex(map.nest, kernel.tensors.size(), tripCount(map.nest.all()) * map.nest.fold)},
  };
  if (map.columns) {
    constants.emplace_back("kTileWidth", map.slicesPerBlock);
    constants.emplace_back("kFold", map.nest.fold);
  } else {
    constants.emplace_back("kOneRun", tripCount(map.nest.outer) == 1);
  }
  if (kernel.partialSums() > 0) {
    constants.emplace_back("kSumsInRegisters", map.sumsInRegisters);
  }
  return constants;
}

}  // namespace

Schedule apply(const GpuChoice& choice, const StagedKernel& kernel, const Loops& loops,
               const GpuDescription& gpu) {
  const Mapping map = mappingFor(kernel, loops, choice).value();
  Schedule result{.tile = map.columns ? TileKind::Columns : TileKind::Rows,
                  .nest = map.nest,
                  .holdsSlice = map.fitsOneChunk() && kernel.heldBytes() > 0,
                  .loadsWeightsEarly = map.loadsWeightsEarly,
                  .constants = constantsOf(kernel, map),
                  .block = {static_cast<int>(map.threads), sharedLayout(kernel, map).bytes(),
                            static_cast<int>(map.cluster)},
                  .workspaceBytes = workspaceBytes(kernel, map)};
  int64_t clusters = map.tiles();
  if (kernel.partialSums() > 0) {
    result.parts = clusters = partsFor(map, gpu);
  }
  const runtime::Tiling tiling{
      .splits = map.splits(),
      .splitLength = map.lengthPerBlock(),
      .tiles = map.tiles(),
      .packetsPerRun = divisorFor(map.nest.inner.extent / map.packets.lanes)};
  result.launches = map.tilesPerRound > 0 ? launchesInRounds(tiling, map)
                                          : launchesFor(kernel, tiling, [&](int64_t splits) {
                                              return clusters * map.cluster * splits;
                                            });
  if (const int64_t threads = mergeThreads(kernel, map); threads > 0) {
    result.launches =
        withMergeLaunches(result.launches, ceilDiv(map.slices(), map.threads / threads));
  }
  countWork(kernel, map, result);
  result.label =
      describeSchedule(kernel, result, map.splits()) + (map.tilesPerRound > 0 ? ", in rounds" : "");
  return result;
}

// A margin below 2^31 covers the indices that threads form past the end and then discard.
bool needsWideIndex(const LoopNest& nest, size_t tensors, int64_t largestCount) {
  constexpr int64_t kLimit = (int64_t{1} << 31) - (int64_t{1} << 24);
  int64_t span = std::max({largestCount, tripCount(nest.kept), tripCount(nest.outer)});
  for (size_t tensor = 0; tensor < tensors; ++tensor) {
    int64_t last = nest.fold;
    for (const Loop& loop : nest.all()) {
      last += (loop.extent - 1) * loop.strides[tensor];
    }
    span = std::max(span, last);
  }
  return span > kLimit;
}

// Granlund and Montgomery (1994): for 31-bit numbers, a multiplier of 32 bits is exact.
runtime::Divisor divisorFor(int64_t divisor) {
  const auto bounded = std::clamp<int64_t>(divisor, 1, INT32_MAX);
  const int shift = 31 + static_cast<int>(std::bit_width<uint64_t>(bounded - 1));
  return {ceilDiv(int64_t{1} << shift, bounded), shift};
}

}  // namespace nvfuser_bench::compiler
