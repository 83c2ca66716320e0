// The rules that choose how a GPU runs a kernel over slices, and the other choices worth timing.
#include <functional>
#include <numeric>

#include "base/text.h"
#include "fusions/compiler/cuda/mapping.h"
#include "fusions/compiler/cuda/scheduler.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kBlockThreads = 256;
constexpr int64_t kSmallestBlock = 128;
constexpr int64_t kLargestBlock = 512;  // which leaves a thread 128 registers
constexpr int64_t kMostItems = 32;
constexpr int64_t kCacheLineBytes = 128;
constexpr int64_t kUsualBandBytes = 2 * kCacheLineBytes;
// Narrower bands waste half of each burst from memory.
constexpr int64_t kNarrowestBandBytes = 64;
// Larger clusters leave more multiprocessors idle.
constexpr int64_t kPortableCluster = 8;
// While one block reduces, two others keep memory busy.
constexpr int64_t kEnoughResidentBlocks = 3;
// What a sweep may have, and still leave registers for so many blocks.
constexpr size_t kMostValuesPerLane = 4;
constexpr size_t kMostLightNodes = 10;
constexpr int64_t kMostLightItems = 8;
constexpr int64_t kMostLightRegisters = 64;  // that hold a row
// Several waves of blocks, so that the last and partial one counts for little.
constexpr int64_t kBlocksPerMultiprocessor = 16;
// Each part of a split slice pays for a block reduction, which takes this much sweeping to hide.
constexpr int64_t kMinChunksPerSplit = 2;
// A thread adds its values in one chain, whose length bounds the rounding error.
constexpr int64_t kMaxChunksPerSplit = 256;
// The share of L2 that a round may fill. Large GPUs keep a copy of a line in each half of it.
constexpr double kRoundShareOfCache = 0.4;

int64_t powerOfTwoAbove(int64_t n) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(n)); }

// Few distinct values, so that a table of shapes shares its kernels.
int64_t roundItems(int64_t items) {
  return items <= 4 ? std::max<int64_t>(items, 1) : roundUp(items, items <= 8 ? 2 : 4);
}

class GpuRules {
 public:
  GpuRules(const StagedKernel& kernel, const Loops& loops, const GpuDescription& gpu)
      : kernel_(kernel), loops_(loops), gpu_(gpu) {}

  Candidates<GpuChoice> list() && {
    if (kernel_.partialSums() > 0) {
      listWithPartialSums();
    } else {
      listWithoutPartialSums();
    }
    return std::move(result_);
  }

 private:
  // A kernel that keeps values between sweeps can only run where its slices are held.
  void offer(const Mapping& map) {
    const bool fits = map.threads <= gpu_.threads && blocksThatFitShared(kernel_, map, gpu_) > 0;
    if (fits && (kernel_.kept.empty() || map.fitsOneChunk())) {
      appendUnique<GpuChoice>(result_.choices, map);
    }
  }

  void offerCompleted(const std::optional<Mapping>& map) {
    if (map) {
      offer(completed(*map));
    }
  }

  void listWithPartialSums() {
    if (!kernel_.reduces() || loops_.innermostIsKept ||
        tripCount(loops_.kept) * tripCount(loops_.reduced) == 0) {
      result_.declined.emplace_back("column sums need a reduction along contiguous rows to join");
      return;
    }
    const std::optional<Mapping> held = rowsWithPartialSums();
    if (!held) {
      result_.declined.emplace_back("a row and its column sums do not fit on chip");
      return;
    }
    // These blocks load their next tile as they work, so one on each multiprocessor will do.
    Mapping staged = *held;
    staged.inputPath = held->holdsInShared() ? held->inputPath : InputPath::ThroughShared;
    const bool stages = gpu_.copiesToShared() &&
                        blocksThatFitShared(kernel_, staged, gpu_) >= kLargestBlock / held->threads;
    const Mapping best = completed(stages ? staged : *held);
    offer(best);
    offerCompleted(held);
    offerOtherWeightLoads(best);
  }

  void listWithoutPartialSums() {
    const Mapping rows = bestRows();
    const std::optional<Mapping> columns = bestColumns();
    const bool takesColumns = columns && prefersColumns(rows, *columns);
    const Mapping best = completed(takesColumns ? *columns : rows);
    if (!best.fitsOneChunk() && kernel_.heldBytes() > 0) {
      result_.declined.push_back(concat("not held: a slice of ",
                                        tripCount(loops_.reduced) * kernel_.heldBytes(),
                                        " bytes fits no block or cluster"));
      if (!kernel_.kept.empty()) {
        return;
      }
    }
    offer(best);
    offerInRounds(completed(takesColumns ? streamingColumns(kUsualBandBytes).value()
                                         : streamingRows(kBlockThreads)));
    if (!loops_.innermostIsKept) {  // else rows would read one element of each cache line
      offerCompleted(takesColumns ? rows : columns);
    }
    offerOtherTiles(best.columns);
    offerOtherSplits(best);
    offerOtherResidency(best);
    offerOtherWeightLoads(best);
  }

  // Short slices share a warp, with enough threads each to read whole cache lines.
  Mapping streamingRows(int64_t mostThreads) const {
    Mapping map = mappingFor(kernel_, loops_, {}).value();
    const int64_t streamed = map.packets.streamedItems();
    const int64_t wanted = std::max(std::min<int64_t>(powerOfTwoAbove(map.length()), 8),
                                    powerOfTwoAbove(ceilDiv(map.length(), streamed)));
    const int64_t sliceThreads = std::min(wanted, mostThreads);
    // Each block leaves a row of partial sums, so fewer are better there.
    map.threads =
        std::max(sliceThreads, kernel_.partialSums() > 0 ? kBlockThreads : kSmallestBlock);
    map.slicesPerBlock = map.threads / sliceThreads;
    return withStreamedItems(map);
  }

  std::optional<Mapping> streamingColumns(int64_t bandBytes,
                                          int64_t threads = kBlockThreads) const {
    std::optional<Mapping> map = mappingFor(kernel_, loops_, {.columns = true, .threads = threads});
    if (!map) {
      return std::nullopt;
    }
    // So many slices fill whole packets.
    const int64_t granule = map->packets.lanes / std::gcd(map->packets.lanes, map->nest.fold);
    const int64_t band = ceilDiv(bandBytes, map->nest.fold * map->packets.elementBytes);
    map->slicesPerBlock = std::min(map->nest.inner.extent, roundUp(band, granule));
    if (std::max(map->rowThreads(), map->slicesPerBlock) > threads) {
      return std::nullopt;
    }
    return withStreamedItems(*map);
  }

  static Mapping withStreamedItems(Mapping map) {
    map.items =
        std::min(map.packets.streamedItems(), roundItems(ceilDiv(map.length(), map.stride())));
    return map;
  }

  // Stretches `map` until one chunk covers the slice, with room for `resident` blocks on each
  // multiprocessor. Small clusters come first, and registers before shared memory.
  std::optional<Mapping> holding(Mapping map, int64_t resident, int64_t largestCluster) const {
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

  std::optional<Mapping> rowsWithPartialSums() const {
    Mapping widest = streamingRows(kLargestBlock);
    std::optional<Mapping> map = holding(widest, 1, gpu_.largestCluster());
    if (!map && widest.groups() == 1) {
      widest.sumsInRegisters = false;
      map = holding(widest, 1, 1);
    }
    return map;
  }

  bool gainsFromHolding(const Mapping& streaming) const {
    return !streaming.fitsOneChunk() && kernel_.heldBytes() > 0;
  }

  Mapping bestRows() const {
    Mapping streaming = streamingRows(kBlockThreads);
    if (!gainsFromHolding(streaming)) {
      return streaming;
    }
    std::optional<Mapping> held = holding(streaming, kEnoughResidentBlocks, kPortableCluster);
    held = held ? held : holding(streaming, 2, gpu_.largestCluster());
    held = held ? held : holding(streamingRows(kLargestBlock), 1, 1);
    return held.value_or(streaming);
  }

  std::optional<Mapping> bestColumns() const {
    std::optional<Mapping> map = streamingColumns(kUsualBandBytes);
    if (!map || map->fitsOneChunk()) {
      return map;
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
    // A small sum, such as that of partial sums, costs little more than its launches. Narrow bands
    // fill the device without a split, which would add one.
    const Mapping narrow = streamingColumns(kNarrowestBandBytes / 2).value();
    const bool isSmall = map->tiles() < gpu_.multiprocessors &&
                         narrow.length() <= kMinChunksPerSplit * narrow.chunk();
    return isSmall ? narrow : map;
  }

  // Folding pays where runs are too short to fill cache lines or too odd for wide accesses, unless
  // rows can read a slice once, at 8 bytes a time, where columns would read it twice.
  bool prefersColumns(const Mapping& rows, const Mapping& columns) const {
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

  // So that `tiles` tiles make about `blocksWanted` blocks.
  static int64_t chunksPerBlockFor(const Mapping& map, int64_t tiles, int64_t blocksWanted) {
    const int64_t splits =
        2 * tiles >= blocksWanted ? 1 : blocksWanted / std::max<int64_t>(tiles, 1);
    return std::clamp(ceilDiv(ceilDiv(map.length(), map.chunk()), splits), kMinChunksPerSplit,
                      kMaxChunksPerSplit);
  }

  bool sweepsInChunks(const Mapping& map) const { return kernel_.reduces() && !map.fitsOneChunk(); }

  bool hasWeights() const {
    return anyOf(kernel_.tensors, [](const KernelTensor& tensor) { return tensor.isWeight(); });
  }

  // Adds the choices that follow from how the threads cover a tile.
  Mapping completed(Mapping map) const {
    if (sweepsInChunks(map)) {
      map.chunksPerBlock =
          chunksPerBlockFor(map, map.tiles(), kBlocksPerMultiprocessor * gpu_.multiprocessors);
    }
    map.residentBlocks = residentBlocksFor(map);
    // The weights of all of a thread's packets then wait in registers. That can double the
    // registers of a held row, unless partial sums have already limited the kernel to few packets.
    const bool hasFewPackets = kernel_.partialSums() > 0 && map.items <= 2;
    map.loadsWeightsEarly = hasWeights() && (kernel_.heldBytes() == 0 || hasFewPackets);
    return map;
  }

  // True where the sweeps need few registers of their own. Each lane of a variance takes three.
  bool hasLightSweeps() const {
    const auto isLight = [](const Stage& stage) {
      return stage.slots.size() + stage.accumulators.size() <= kMostValuesPerLane &&
             stage.perElement.nodes.size() <= kMostLightNodes &&
             !anyOf(stage.accumulators,
                    [](const Accumulator& x) { return x.kind == Op::Variance; });
    };
    return allOf(kernel_.stages, isLight) &&
           !anyOf(kernel_.tensors, std::mem_fn(&KernelTensor::random)) &&
           std::ranges::count_if(kernel_.tensors, &KernelTensor::perElement) <= 3;
  }

  // As in a plain softmax: few packets, and no mask or weights that would wait beside them.
  bool holdsLightRow(const Mapping& map) const {
    return !kernel_.kept.empty() && tripCount(map.nest.outer) == 1 && !map.isStaged() &&
           map.items <= kMostLightItems &&
           map.items * map.packets.heldRegisters <= kMostLightRegisters &&
           std::ranges::count_if(kernel_.tensors, &KernelTensor::perElement) == 2;
  }

  // Left alone, the assembler takes so many registers that only one or two blocks fit.
  int64_t residentBlocksFor(const Mapping& map) const {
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

  // Each launch writes one round of tiles and sums the next, so what it reads again is still in L2.
  void offerInRounds(Mapping map) {
    if (map.splits() == 1 || kernel_.stages.size() != 2 || kernel_.heldBytes() == 0) {
      return;
    }
    int64_t bytesPerElement = 0;
    for (const KernelTensor& tensor : kernel_.tensors) {
      bytesPerElement += tensor.isLarge() ? tensor.elementBytes : 0;
    }
    const int64_t tileBytes = map.slicesPerBlock * tripCount(loops_.reduced) * bytesPerElement;
    const int64_t most = static_cast<int64_t>(kRoundShareOfCache * gpu_.cacheBytes) / tileBytes;
    if (most == 0) {
      result_.declined.push_back(
          concat("not in rounds: a tile of ", tileBytes, " bytes would not stay in L2"));
    }
    for (const int64_t tiles : {most, most / 2}) {
      map.tilesPerRound = tiles;
      map.chunksPerBlock = chunksPerBlockFor(map, tiles, int64_t{2} * gpu_.multiprocessors);
      if (tiles > 0 && tiles < map.tiles() && map.splits() > 1 && mergeThreads(kernel_, map) == 0) {
        offer(map);
      }
    }
  }

  // Other block sizes and band widths, each held where it can be, and the usual one not held.
  void offerOtherTiles(bool columns) {
    const auto offerHeld = [&](const std::optional<Mapping>& map, int64_t resident) {
      const bool holds = map && gainsFromHolding(*map);
      const auto held = holds ? holding(*map, resident, gpu_.largestCluster()) : std::nullopt;
      offerCompleted(held ? held : map);
    };
    const auto streaming = [&](int64_t threads) {
      return columns ? streamingColumns(kUsualBandBytes, threads) : streamingRows(threads);
    };
    offerCompleted(streaming(kBlockThreads));
    offerHeld(streaming(kBlockThreads), 2);
    offerHeld(streaming(kBlockThreads), kEnoughResidentBlocks);
    offerHeld(streaming(kSmallestBlock), 4);
    offerHeld(streaming(kLargestBlock), 1);
    if (columns) {
      offerHeld(streamingColumns(kUsualBandBytes / 2), 2);
      offerHeld(streamingColumns(2 * kUsualBandBytes), 2);
    }
  }

  void offerOtherSplits(Mapping map) {
    for (const int64_t blocks : {kBlocksPerMultiprocessor / 4, 4 * kBlocksPerMultiprocessor}) {
      if (sweepsInChunks(map)) {
        map.chunksPerBlock = chunksPerBlockFor(map, map.tiles(), blocks * gpu_.multiprocessors);
        offer(map);
      }
    }
  }

  // Fewer registers for one more block. The tuner passes over a kernel that then spills.
  void offerOtherResidency(Mapping map) {
    map.residentBlocks = std::max(map.residentBlocks, blocksThatFit(kernel_, map, gpu_)) + 1;
    if (map.residentBlocks <=
        std::min(gpu_.threads / map.threads, blocksThatFitShared(kernel_, map, gpu_))) {
      offer(map);
    }
  }

  void offerOtherWeightLoads(Mapping map) {
    map.loadsWeightsEarly = hasWeights() && !map.loadsWeightsEarly;
    offer(map);
  }

  const StagedKernel& kernel_;
  const Loops& loops_;
  const GpuDescription& gpu_;
  Candidates<GpuChoice> result_;
};

}  // namespace

Candidates<GpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const GpuDescription& gpu) {
  return GpuRules(kernel, loops, gpu).list();
}

}  // namespace nvfuser_bench::compiler
