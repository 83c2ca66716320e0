#include "fusions/compiler/cuda/mapping.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kLoadRegisters = 64;  // for loads in flight
constexpr int64_t kManySlices = 1024;

// The registers that a thread needs beside the values that it holds. With columns, each lane has
// its own accumulators and per-slice values. If a slice has several runs, each packet in flight
// also needs its own address.
int64_t workingRegisters(const Mapping& map) {
  constexpr int64_t kLeast = 56;
  if (map.columns) {
    const int64_t perLane = map.joinsLanes() && map.holdsInShared() ? 6 : 8;
    const int64_t addresses = map.items >= 16 && !map.holdsInShared() ? 8 : 0;
    return std::max(kLeast, 32 + perLane * map.packets.lanes) + addresses;
  }
  return kLeast + (tripCount(map.nest.outer) > 1 && !map.holdsInShared() ? 2 * map.items : 0);
}

}  // namespace

int64_t Mapping::tiles() const {
  return columns ? tripCount(nest.kept) * ceilDiv(nest.inner.extent, slicesPerBlock)
                 : ceilDiv(tripCount(nest.kept), slicesPerBlock);
}

int64_t Mapping::length() const {
  return tripCount(nest.outer) * (columns ? 1 : nest.inner.extent / packets.lanes);
}

// The blocks of a cluster cut a row between cache lines.
int64_t Mapping::lengthPerBlock() const {
  return cluster == 1 ? chunksPerBlock * chunk()
                      : roundUp(ceilDiv(length(), cluster), columns ? 1 : 8);
}

int64_t Mapping::splits() const {
  return cluster > 1 ? 1 : std::max<int64_t>(1, ceilDiv(length(), lengthPerBlock()));
}

std::optional<Mapping> mappingFor(const StagedKernel& kernel, const Loops& loops,
                                  const GpuChoice& choice) {
  const std::optional<LoopNest> nest = choice.columns ? asColumns(loops, kernel) : asRows(loops);
  if (!nest) {
    return std::nullopt;
  }
  return Mapping{choice, *nest, choosePackets(*nest, kernel, loops)};
}

// If reading the partials takes a block more than one round trip to memory, a separate launch that
// merges them once is cheaper than merging them again in every block.
int64_t mergeThreads(const StagedKernel& kernel, const Mapping& map) {
  const int64_t threadsForOneTrip = ceilDiv(map.splits(), runtime::kPartialsPerTrip);
  if (!kernel.reduces() || threadsForOneTrip <= map.sliceThreads()) {
    return 0;
  }
  // With very many slices, a block for each would need many waves. A warp for each is then faster,
  // even if it makes up to three trips.
  const int64_t warpTrips = map.slices() >= kManySlices ? 3 : 1;
  return threadsForOneTrip <= warpTrips * runtime::kWarpThreads ? runtime::kWarpThreads
                                                                : map.threads;
}

runtime::SharedLayout sharedLayout(const StagedKernel& kernel, const Mapping& map) {
  using runtime::SharedLayout;
  int64_t largestState = 0;
  int64_t largestStage = 0;
  for (const Stage& stage : kernel.stages) {
    int64_t bytes = 0;
    for (const Accumulator& accumulator : stage.accumulators) {
      const int64_t own =
          sizeof(float) * (accumulator.kind == Op::Sum || accumulator.kind == Op::Max
                               ? 1
                               : runtime::kMaxStateFloats);
      bytes += own;
      largestState = std::max(largestState, own);
    }
    largestStage = std::max(largestStage, bytes);
  }
  const int senders =
      runtime::sendersOf(static_cast<int>(map.sliceThreads()), static_cast<int>(map.cluster));
  const int64_t states = map.columns
                             ? map.statesPerThread() * (map.threads + SharedLayout::kScratchPadding)
                             : mergeThreads(kernel, map) / runtime::kWarpThreads;
  const int64_t scratch =
      roundUp(states * std::max<int64_t>(largestState, sizeof(float)), SharedLayout::kAlignment);
  // Partial sums are joined after the last tile, so they reuse the inputs' staging area.
  const bool joins = kernel.partialSums() > 0 && map.groups() > 1;
  const int64_t staged = std::max<int64_t>(map.isStaged() ? map.items * map.packets.stagedBytes : 0,
                                           joins ? SharedLayout::kJoinBytes : 0);
  return {static_cast<int>(senders > 1 ? largestStage * map.groups() * senders : 0),
          static_cast<int>(scratch), static_cast<int>(staged * map.threads)};
}

int64_t registersPerThread(const StagedKernel& kernel, const Mapping& map) {
  const Packets& packets = map.packets;
  const int64_t held = map.holdsInShared() ? packets.keptRegisters : packets.heldRegisters;
  const int64_t sums = map.sumsInRegisters ? kernel.partialSums() * packets.lanes : 0;
  const int64_t refilling = kernel.partialSums() > 0 && map.holdsInShared() ? 8 : 0;
  return roundUp(workingRegisters(map) + refilling + map.items * (held + sums), 8);
}

int64_t blocksThatFitShared(const StagedKernel& kernel, const Mapping& map,
                            const GpuDescription& gpu) {
  return gpu.sharedBytes / (sharedLayout(kernel, map).bytes() + kReservedSharedBytes);
}

int64_t blocksThatFit(const StagedKernel& kernel, const Mapping& map, const GpuDescription& gpu) {
  return std::min({kRegistersPerBlock / (map.threads * registersPerThread(kernel, map)),
                   gpu.threads / map.threads, blocksThatFitShared(kernel, map, gpu)});
}

// Values that are kept between sweeps need registers too, which leaves fewer for loads.
int64_t batchOf(const StagedKernel& kernel, const Mapping& map) {
  if (kernel.partialSums() == 0 && map.holdsInShared()) {
    return map.items;
  }
  if (map.holdsInShared() || (map.isStaged() && !kernel.kept.empty())) {
    return 1;  // so that each packet's place is refilled as soon as it is free
  }
  const int64_t budget = kernel.kept.empty() ? kLoadRegisters : kLoadRegisters / 2;
  return map.items * map.packets.registers <= budget ? map.items : map.packets.streamedItems();
}

}  // namespace nvfuser_bench::compiler
