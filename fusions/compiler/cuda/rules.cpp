#include "fusions/compiler/cuda/rules.h"

#include <functional>
#include <numeric>

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kMostItems = 32;
// Memory is read in bursts of 64 bytes, so a narrower band would waste part of each.
constexpr int64_t kNarrowestBandBytes = 64;
// A cluster must fit in one group of multiprocessors, so larger ones leave more of them idle.
constexpr int64_t kPortableCluster = 8;
// A sweep within these limits is "light": it leaves enough registers for kEnoughResidentBlocks.
constexpr size_t kMostValuesPerLane = 4;
constexpr size_t kMostLightNodes = 10;
constexpr int64_t kMostLightItems = 8;
constexpr int64_t kMostLightRegisters =
    64;  // the registers in which a thread holds its part of a row
// Each part of a split slice ends in a block-wide reduction. Shorter parts would not repay that.
constexpr int64_t kMinChunksPerSplit = 2;
// A thread adds its values in one chain, whose length bounds the rounding error.
constexpr int64_t kMaxChunksPerSplit = 256;

int64_t powerOfTwoAbove(int64_t n) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(n)); }

// The number of items is compiled in. Rounding it up lets similar shapes share one kernel.
int64_t roundItems(int64_t items) {
  return items <= 4 ? std::max<int64_t>(items, 1) : roundUp(items, items <= 8 ? 2 : 4);
}

}  // namespace

// Short slices share a warp, with enough threads each to read whole cache lines.
Mapping GpuRules::streamingRows(int64_t mostThreads) const {
  Mapping map = mappingFor(kernel_, loops_, {}).value();
  const int64_t streamed = map.packets.streamedItems();
  const int64_t wanted = std::max(std::min<int64_t>(powerOfTwoAbove(map.length()), 8),
                                  powerOfTwoAbove(ceilDiv(map.length(), streamed)));
  const int64_t sliceThreads = std::min(wanted, mostThreads);
  // Each block leaves a row of partial sums, so fewer are better there.
  map.threads = std::max(sliceThreads, kernel_.partialSums() > 0 ? kBlockThreads : kSmallestBlock);
  map.slicesPerBlock = map.threads / sliceThreads;
  return withStreamedItems(map);
}

std::optional<Mapping> GpuRules::streamingColumns(int64_t bandBytes, int64_t threads) const {
  std::optional<Mapping> map = mappingFor(kernel_, loops_, {.columns = true, .threads = threads});
  if (!map) {
    return std::nullopt;
  }
  // A band's width must be a multiple of this many slices, to fill whole packets.
  const int64_t granule = map->packets.lanes / std::gcd(map->packets.lanes, map->nest.fold);
  const int64_t band = ceilDiv(bandBytes, map->nest.fold * map->packets.elementBytes);
  map->slicesPerBlock = std::min(map->nest.inner.extent, roundUp(band, granule));
  if (std::max(map->rowThreads(), map->slicesPerBlock) > threads) {
    return std::nullopt;
  }
  return withStreamedItems(*map);
}

Mapping GpuRules::withStreamedItems(Mapping map) {
  map.items =
      std::min(map.packets.streamedItems(), roundItems(ceilDiv(map.length(), map.stride())));
  return map;
}

// Stretches `map` until one chunk covers the slice, with room for `resident` blocks on each
// multiprocessor. Small clusters come first, and registers before shared memory.
std::optional<Mapping> GpuRules::holding(Mapping map, int64_t resident,
                                         int64_t largestCluster) const {
  for (; map.cluster <= std::min<int64_t>(largestCluster, gpu_.largestCluster());
       map.cluster *= 2) {
    const int64_t length = map.cluster == 1 ? map.length() : map.lengthPerBlock();
    const int64_t items = std::max<int64_t>(1, ceilDiv(length, map.stride()));
    for (const bool inShared : {false, true}) {
      map.inputPath = inShared ? InputPath::StaysInShared : InputPath::Registers;
      map.items = inShared ? items : roundItems(items);
      if (items <= kMostItems && blocksThatFit(kernel_, map, gpu_) >= resident &&
          (!inShared || (gpu_.copiesToShared() && map.packets.stagesEveryInput()))) {
        return map;
      }
    }
  }
  return std::nullopt;
}

std::optional<Mapping> GpuRules::rowsWithPartialSums() const {
  Mapping widest = streamingRows(kLargestBlock);
  std::optional<Mapping> map = holding(widest, 1, gpu_.largestCluster());
  if (!map && widest.groups() == 1) {
    widest.sumsInRegisters = false;
    map = holding(widest, 1, 1);
  }
  return map;
}

bool GpuRules::gainsFromHolding(const Mapping& streaming) const {
  return !streaming.fitsOneChunk() && kernel_.heldBytes() > 0;
}

Mapping GpuRules::bestRows() const {
  Mapping streaming = streamingRows(kBlockThreads);
  if (!gainsFromHolding(streaming)) {
    return streaming;
  }
  std::optional<Mapping> held = holding(streaming, kEnoughResidentBlocks, kPortableCluster);
  held = held ? held : holding(streaming, 2, gpu_.largestCluster());
  held = held ? held : holding(streamingRows(kLargestBlock), 1, 1);
  return held.value_or(streaming);
}

std::optional<Mapping> GpuRules::bestColumns() const {
  std::optional<Mapping> map = streamingColumns(kUsualBandBytes);
  if (!map) {
    return map;
  }
  if (map->fitsOneChunk()) {
    // With few runs, such as a token's experts, half of the threads would have none.
    const bool leavesThreadsIdle = 2 * map->length() <= map->stride();
    const auto wider = leavesThreadsIdle ? streamingColumns(2 * kUsualBandBytes) : std::nullopt;
    return wider && wider->fitsOneChunk() ? wider : map;
  }
  if (kernel_.heldBytes() > 0) {
    if (auto held = holding(*map, kEnoughResidentBlocks, kPortableCluster);
        held && map->joinsLanes()) {
      return held;
    }
    for (const int64_t cluster : {int64_t{1}, kPortableCluster, int64_t{gpu_.largestCluster()}}) {
      for (int64_t band = kUsualBandBytes; band >= kNarrowestBandBytes; band /= 2) {
        if (auto held = holding(streamingColumns(band).value(), 2, cluster)) {
          return held;
        }
      }
    }
    return map;
  }
  // A small sum, such as the total of partial sums, costs little more than its launch. Narrow bands
  // give it enough blocks to fill the device. A split would too, but adds a second launch.
  const Mapping narrow = streamingColumns(kNarrowestBandBytes / 2).value();
  const bool isSmall =
      map->tiles() < gpu_.multiprocessors && narrow.length() <= kMinChunksPerSplit * narrow.chunk();
  return isSmall ? narrow : map;
}

// Columns can fold short runs, such as 7x7 planes, into one wide band. That pays if a run does not
// fill a cache line, or if its length rules out 16-byte accesses. Rows still win if they read each
// slice only once, at least 8 bytes at a time, where columns would read it twice.
bool GpuRules::prefersColumns(const Mapping& rows, const Mapping& columns) const {
  if (loops_.innermostIsKept) {
    return true;
  }
  if (columns.length() < 2) {
    return false;
  }
  if (columns.nest.fold * columns.packets.elementBytes < kCacheLineBytes) {
    return true;
  }
  const bool onlyRowsHold = rows.fitsOneChunk() && !columns.fitsOneChunk();
  return columns.packets.bytes() > rows.packets.bytes() &&
         !(onlyRowsHold && rows.packets.bytes() >= 8);
}

// The length of a split that cuts `tiles` tiles into about `blocksWanted` blocks.
int64_t GpuRules::chunksPerBlockFor(const Mapping& map, int64_t tiles, int64_t blocksWanted) {
  const int64_t splits = 2 * tiles >= blocksWanted ? 1 : blocksWanted / std::max<int64_t>(tiles, 1);
  return std::clamp(ceilDiv(ceilDiv(map.length(), map.chunk()), splits), kMinChunksPerSplit,
                    kMaxChunksPerSplit);
}

bool GpuRules::sweepsInChunks(const Mapping& map) const {
  return kernel_.reduces() && !map.fitsOneChunk();
}

bool GpuRules::hasWeights() const {
  return anyOf(kernel_.tensors, [](const KernelTensor& tensor) { return tensor.isWeight(); });
}

Mapping GpuRules::completed(Mapping map) const {
  if (sweepsInChunks(map)) {
    map.chunksPerBlock =
        chunksPerBlockFor(map, map.tiles(), kBlocksPerMultiprocessor * gpu_.multiprocessors);
  }
  map.residentBlocks = residentBlocksFor(map);
  // Weights that are loaded early wait in registers, one packet for each of a thread's items. That
  // could double the registers of a held row, so there it is done only with few items.
  const bool hasFewPackets = kernel_.partialSums() > 0 && map.items <= 2;
  map.loadsWeightsEarly = hasWeights() && (kernel_.heldBytes() == 0 || hasFewPackets);
  return map;
}

// True where the sweeps need few registers of their own. Each lane of a variance or of an online
// sum takes three.
bool GpuRules::hasLightSweeps() const {
  const auto isLight = [](const Stage& stage) {
    return stage.slots.size() + stage.accumulators.size() <= kMostValuesPerLane &&
           stage.perElement.nodes.size() <= kMostLightNodes &&
           !anyOf(stage.accumulators, [](const Accumulator& x) {
             return x.kind == Op::Variance || x.kind == Op::OnlineSum;
           });
  };
  return allOf(kernel_.stages, isLight) &&
         !anyOf(kernel_.tensors, std::mem_fn(&KernelTensor::random)) &&
         std::ranges::count_if(kernel_.tensors, &KernelTensor::perElement) <= 3;
}

// As in a plain softmax: few packets, and no mask or weights that would wait beside them.
bool GpuRules::holdsLightRow(const Mapping& map) const {
  return !kernel_.kept.empty() && tripCount(map.nest.outer) == 1 && !map.isStaged() &&
         map.items <= kMostLightItems &&
         map.items * map.packets.heldRegisters <= kMostLightRegisters &&
         std::ranges::count_if(kernel_.tensors, &KernelTensor::perElement) == 2;
}

// The minimum for __launch_bounds__. Without one, the assembler takes so many registers that only
// one or two blocks fit on a multiprocessor.
int64_t GpuRules::residentBlocksFor(const Mapping& map) const {
  if (kernel_.partialSums() > 0) {
    return kLargestBlock / map.threads;
  }
  if (map.threads == kBlockThreads && hasLightSweeps() &&
      (map.columns ? sweepsInChunks(map) : holdsLightRow(map))) {
    return kEnoughResidentBlocks;
  }
  const bool stretched = map.items > map.packets.streamedItems() || map.holdsInShared();
  return stretched ? std::min(blocksThatFit(kernel_, map, gpu_), kEnoughResidentBlocks) : 1;
}

}  // namespace nvfuser_bench::compiler
