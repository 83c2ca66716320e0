#include "fusions/compiler/cuda/mapping.h"

#include <bit>
#include <numeric>

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kBlockThreads = 256;
constexpr int64_t kSmallestBlock = 128;
constexpr int64_t kLargestBlock = 512;  // which leaves a thread 128 registers
constexpr int64_t kMostItems = 32;
constexpr int64_t kCacheLineBytes = 128;
// Narrower bands waste half of each burst from memory.
constexpr int64_t kNarrowestBandBytes = 64;
// Larger clusters leave more multiprocessors idle.
constexpr int64_t kPortableCluster = 8;

int64_t powerOfTwoAbove(int64_t n) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(n)); }
int64_t powerOfTwoBelow(int64_t n) { return static_cast<int64_t>(std::bit_floor<uint64_t>(n)); }

// Few distinct values, so that a table of shapes shares its kernels.
int64_t roundItems(int64_t items) {
  return items <= 4 ? std::max<int64_t>(items, 1) : roundUp(items, items <= 8 ? 2 : 4);
}

// Beside what it holds. With columns, each lane has its own accumulators and per-slice values.
// Across runs, each packet in flight has an address of its own.
int64_t workingRegisters(const Mapping& map) {
  if (map.columns) {
    return 32 + 8 * map.packets.lanes;
  }
  return 56 + (tripCount(map.nest.outer) > 1 && !map.holdsInShared ? 2 * map.items : 0);
}

int64_t registersPerThread(const StagedKernel& kernel, const Mapping& map) {
  const Packets& packets = map.packets;
  const int64_t held = map.holdsInShared ? packets.keptRegisters : packets.heldRegisters;
  const int64_t sums = map.sumsInRegisters ? kernel.partialSums() * packets.lanes : 0;
  const int64_t refilling = kernel.partialSums() > 0 && map.holdsInShared ? 8 : 0;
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

// Short slices share a warp, with enough threads each to read whole cache lines.
Mapping mapRows(const StagedKernel& kernel, const Loops& loops, int64_t mostThreads) {
  Mapping map{.nest = asRows(loops)};
  map.packets = choosePackets(map.nest, kernel, loops);
  map.length = tripCount(loops.reduced) / map.packets.lanes;
  const int64_t streamed = map.packets.streamedItems();
  const int64_t wanted = std::max(std::min<int64_t>(powerOfTwoAbove(map.length), 8),
                                  powerOfTwoAbove(ceilDiv(map.length, streamed)));
  map.stride = map.sliceThreads = std::min(wanted, mostThreads);
  map.items = std::min(streamed, roundItems(ceilDiv(map.length, map.stride)));
  // Each block leaves a row of partial sums, so fewer are better there.
  map.threads = std::max(map.stride, kernel.partialSums() > 0 ? kBlockThreads : kSmallestBlock);
  map.tiles = ceilDiv(tripCount(map.nest.kept), map.groups());
  return map;
}

std::optional<Mapping> mapColumns(const StagedKernel& kernel, const Loops& loops,
                                  int64_t bandBytes) {
  const std::optional<LoopNest> nest = asColumns(loops, kernel);
  if (!nest) {
    return std::nullopt;
  }
  Mapping map{.columns = true,
              .nest = *nest,
              .packets = choosePackets(*nest, kernel, loops),
              .threads = kBlockThreads};
  // So many slices fill whole packets.
  const int64_t granule = map.packets.lanes / std::gcd(map.packets.lanes, nest->fold);
  const int64_t band = ceilDiv(bandBytes, nest->fold * map.packets.elementBytes);
  map.tileWidth = std::min(nest->inner.extent, roundUp(band, granule));
  const int64_t rowThreads = map.tileWidth * nest->fold / map.packets.lanes;
  if (rowThreads > map.threads) {
    return std::nullopt;
  }
  map.sliceThreads = powerOfTwoBelow(map.threads / map.tileWidth);
  map.tiles = tripCount(nest->kept) * ceilDiv(nest->inner.extent, map.tileWidth);
  map.length = tripCount(nest->outer);
  map.stride = map.threads / rowThreads;
  map.items = std::min(map.packets.streamedItems(), roundItems(ceilDiv(map.length, map.stride)));
  return map;
}

// Stretches `map` until one chunk covers the slice, with room for `resident` blocks on each
// multiprocessor. Small clusters come first, and registers before shared memory.
std::optional<Mapping> holding(Mapping map, const StagedKernel& kernel, const GpuDescription& gpu,
                               int64_t resident, int64_t largestCluster) {
  for (; map.cluster <= std::min<int64_t>(largestCluster, gpu.largestCluster()); map.cluster *= 2) {
    const int64_t items = std::max<int64_t>(1, ceilDiv(map.lengthPerBlock(), map.stride));
    for (const bool inShared : {false, true}) {
      map.staged = map.holdsInShared = inShared;
      map.items = inShared ? items : roundItems(items);
      if (items <= kMostItems && blocksThatFit(kernel, map, gpu) >= resident &&
          (!inShared || (gpu.copiesToShared() && map.packets.stagesEveryInput()))) {
        return map;
      }
    }
  }
  return std::nullopt;
}

// While one block reduces, others must keep memory busy.
std::optional<Mapping> holdingWithOthers(const Mapping& map, const StagedKernel& kernel,
                                         const GpuDescription& gpu) {
  const std::optional<Mapping> three = holding(map, kernel, gpu, 3, kPortableCluster);
  return three ? three : holding(map, kernel, gpu, 2, gpu.largestCluster());
}

// These blocks load their next tile as they work, so one on each multiprocessor will do.
std::optional<Mapping> rowsWithPartialSums(const StagedKernel& kernel, const Loops& loops,
                                           const GpuDescription& gpu) {
  Mapping widest = mapRows(kernel, loops, kLargestBlock);
  std::optional<Mapping> map = holding(widest, kernel, gpu, 1, gpu.largestCluster());
  if (!map && widest.groups() == 1) {
    widest.sumsInRegisters = false;
    map = holding(widest, kernel, gpu, 1, 1);
  }
  if (!map) {
    return std::nullopt;
  }
  Mapping staged = *map;
  staged.staged = true;
  const bool hasRoom = blocksThatFitShared(kernel, staged, gpu) >= kLargestBlock / staged.threads;
  return gpu.copiesToShared() && hasRoom ? staged : *map;
}

Mapping chooseRows(const StagedKernel& kernel, const Loops& loops, const GpuDescription& gpu) {
  Mapping streaming = mapRows(kernel, loops, kBlockThreads);
  if (streaming.fitsOneChunk() || kernel.heldBytes() == 0) {
    return streaming;
  }
  const std::optional<Mapping> held = holdingWithOthers(streaming, kernel, gpu);
  return held ? *held
              : holding(mapRows(kernel, loops, kLargestBlock), kernel, gpu, 1, 1)
                    .value_or(streaming);
}

std::optional<Mapping> chooseColumns(const StagedKernel& kernel, const Loops& loops,
                                     const GpuDescription& gpu) {
  std::optional<Mapping> map = mapColumns(kernel, loops, 2 * kCacheLineBytes);
  if (!map || map->fitsOneChunk()) {
    return map;
  }
  if (kernel.heldBytes() > 0) {
    for (const int64_t cluster : {int64_t{1}, kPortableCluster, int64_t{gpu.largestCluster()}}) {
      for (int64_t band = 2 * kCacheLineBytes; band >= kNarrowestBandBytes; band /= 2) {
        if (auto held = holding(*mapColumns(kernel, loops, band), kernel, gpu, 2, cluster)) {
          return held;
        }
      }
    }
    return map;
  }
  // A small sum, such as that of partial sums, costs little more than its launches. Narrow bands
  // fill the device without a split, which would add one.
  const Mapping narrow = *mapColumns(kernel, loops, kNarrowestBandBytes / 2);
  constexpr int64_t kFewChunks = 2;
  return map->tiles < gpu.multiprocessors && narrow.length <= kFewChunks * narrow.chunk() ? narrow
                                                                                          : map;
}

// Folding pays where runs are too short to fill cache lines or too odd for wide accesses, unless
// rows can read a slice once, at 8 bytes a time, where columns would read it twice.
bool prefersColumns(const Loops& loops, const Mapping& rows, const Mapping& columns) {
  if (loops.innermostIsKept) {
    return true;
  }
  if (columns.length < 2) {
    return false;
  }
  if (columns.nest.fold * columns.packets.elementBytes < kCacheLineBytes) {
    return true;
  }
  const bool onlyRowsHold = rows.fitsOneChunk() && !columns.fitsOneChunk();
  return columns.packets.bytes() > rows.packets.bytes() &&
         !(onlyRowsHold && rows.packets.bytes() >= 8);
}

}  // namespace

std::optional<Mapping> chooseMapping(const StagedKernel& kernel, const Loops& loops,
                                     const GpuDescription& gpu) {
  if (kernel.partialSums() > 0) {
    const bool canHost = kernel.reduces() && !loops.innermostIsKept &&
                         tripCount(loops.kept) * tripCount(loops.reduced) > 0;
    return canHost ? rowsWithPartialSums(kernel, loops, gpu) : std::nullopt;
  }
  const Mapping rows = chooseRows(kernel, loops, gpu);
  const std::optional<Mapping> columns = chooseColumns(kernel, loops, gpu);
  return columns && prefersColumns(loops, rows, *columns) ? *columns : rows;
}

runtime::SharedLayout sharedLayout(const StagedKernel& kernel, const Mapping& map) {
  int64_t largestState = 0;
  int64_t largestStage = 0;
  for (const Stage& stage : kernel.stages) {
    int64_t bytes = 0;
    for (const Accumulator& accumulator : stage.accumulators) {
      const int64_t own =
          sizeof(float) * (accumulator.kind == Op::Variance ? runtime::kMaxStateFloats : 1);
      bytes += own;
      largestState = std::max(largestState, own);
    }
    largestStage = std::max(largestStage, bytes);
  }
  const int senders =
      runtime::sendersOf(static_cast<int>(map.sliceThreads), static_cast<int>(map.cluster));
  const int64_t scratch =
      map.columns ? std::max<int64_t>(map.packets.lanes * largestState, sizeof(float)) : 0;
  // Partial sums are joined last, where the inputs were staged.
  const bool joins = kernel.partialSums() > 0 && map.groups() > 1;
  const int64_t staged = std::max<int64_t>(map.staged ? map.items * map.packets.stagedBytes : 0,
                                           joins ? runtime::SharedLayout::kJoinBytes : 0);
  return {static_cast<int>(senders > 1 ? largestStage * map.groups() * senders : 0),
          static_cast<int>(scratch * map.threads), static_cast<int>(staged * map.threads)};
}

int64_t residentBlocks(const StagedKernel& kernel, const Mapping& map, const GpuDescription& gpu) {
  if (kernel.partialSums() > 0) {
    return kLargestBlock / map.threads;
  }
  // Left alone, the assembler takes so many registers for a long chunk that the others do not fit.
  const bool stretched = map.items > map.packets.streamedItems() || map.holdsInShared;
  return stretched ? std::min<int64_t>(blocksThatFit(kernel, map, gpu), 3) : 1;
}

bool hasSpareRegisters(const StagedKernel& kernel, const Mapping& map, int64_t resident) {
  return resident * map.threads * registersPerThread(kernel, map) <= kRegistersPerBlock / 8 * 7;
}

}  // namespace nvfuser_bench::compiler
