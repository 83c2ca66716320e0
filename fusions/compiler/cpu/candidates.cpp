// The rules that choose how a CPU runs a pointwise or reduction kernel. Such kernels are bound by
// memory, so the rules aim to read each element from memory once, in long contiguous runs, on every
// core. They decide in this order (choice.h defines the terms):
//
//   1. The tile: packed or transposed rows if they are short, else a band of columns if slices lie
//      side by side, else one row.
//   2. Splits: slices are cut into parts only if whole tiles would leave workers idle.
//   3. Holding: a tile that fits a cache stays there between sweeps.
//   4. Traffic: prefetch distances, and streaming stores for outputs that outgrow the caches.
//
// For a batch norm in fp16 and NCHW, on two cores with AVX-512:
//
//   [256, 512, 7, 7]    columns, fold 49, held   planes are short, so channels share a tile
//   [256, 64, 56, 56]   channels, held           planes are long, and a channel fits a cache
//   [256, 1, 56, 56]    rows, split 2            one channel would occupy only one core
//
// The first candidate is the rules' choice. The others vary it in one respect each, for --autotune.
#include <numeric>

#include "base/text.h"
#include "fusions/compiler/cpu/bands.h"
#include "fusions/compiler/cpu/packed_rows.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cpu/transposed_rows.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kLineBytes = 64;
// Each step is summed apart and then added to the total, so its length bounds the rounding error.
constexpr int64_t kMaxRowStep = 2048;
constexpr int64_t kMaxStepsPerSplit = 1 << 16;
// The prefetch distance: about what memory delivers to one core within its latency.
constexpr int64_t kPrefetchBytes = 8192;
constexpr int64_t kShortRowPrefetchElements = 2048;
// A second, shorter prefetch moves lines from the second-level cache to the first. A band's
// distance is shorter, because its sweep advances along several runs at once.
constexpr int64_t kRowLeadBytes = 1024;
constexpr int64_t kBandLeadBytes = 128;
constexpr int64_t kReadingBandLeadBytes = 512;
// The buffer that held inputs are copied to starts outside the cache. A worker's first tile pays
// for that in memory traffic, so copying needs this many tiles per worker.
constexpr int64_t kMinTilesToCopy = 3;
// Each part of a partial sum writes a row that is read again later. This many slices must share a
// part to repay that, or fewer if the row fits the core's cache.
constexpr int64_t kMinSlicesPerPart = 8;
constexpr int64_t kMinSlicesPerCachedPart = 2;
// A run of whole cache lines wastes no lanes, so a reduction folds it only if it is this short.
constexpr int64_t kFoldWholeLinesBelowBytes = 256;

// The rules that depend on whether one vector fills a cache line, as with AVX-512 but not AVX2.
struct WidthRules {
  // Shorter runs waste lanes and parts of cache lines, so neighbouring slices are folded together.
  int64_t foldRunsBelowBytes;
  int64_t columnStepBytes;
  int64_t bandLeadBytes;
  // Whether a band that only the shared cache can hold is copied to a dense buffer. AVX2 stores
  // half as many bytes at once, so there the copy costs more than it saves.
  bool copiesFarBands;
};

constexpr WidthRules kWideVectors{1024, 32768, kBandLeadBytes, true};
constexpr WidthRules kNarrowVectors{768, 20480, 0, false};

class CpuRules {
 public:
  CpuRules(const StagedKernel& kernel, const Loops& loops, const CpuDescription& cpu)
      : kernel_(kernel),
        loops_(loops),
        cpu_(cpu),
        width_(cpu.vectorFillsLine() ? kWideVectors : kNarrowVectors),
        elements_(tripCount(loops.kept) * tripCount(loops.reduced)),
        elementBytes_(widestElementBytes(kernel)),
        workers_(cpu.workersFor(elements_)),
        holdLimit_(cpu.holdLimit(workers_)) {}

  Candidates<CpuChoice> list() && {
    const bool packs =
        !kernel_.hasInnerSums() && canPackRows(kernel_, withRunsAsSlices(loops_, kernel_));
    const Loops sliced = withShortestRows(loops_, kernel_);
    const bool canTranspose = !kernel_.hasInnerSums() && canTransposeRows(kernel_, sliced);
    if (packs) {
      listShortRows(TileKind::PackedRows);
    } else if (canTranspose && repaysTransposing(kernel_, sliced.reduced[0].extent, cpu_)) {
      listShortRows(TileKind::TransposedRows);
    }
    if (!packs) {
      listSweptTiles();
    }
    if (canTranspose && !result_.choices.empty()) {
      offer(shortRows(TileKind::TransposedRows));
    }
    return std::move(result_);
  }

 private:
  // Lists the tiles that sweeps go along: one row, or a band of columns.
  void listSweptTiles() {
    const std::optional<CpuTiles> columns =
        bandIfPossible(kernel_, loops_, cpu_, holdLimit_, width_.columnStepBytes);
    const bool takesColumns = columns && prefersColumns(*columns);
    const CpuTiles best = completed(takesColumns ? *columns : rows(), workers_);
    if (kernel_.heldBytes() > 0 && best.holding == Holding::No) {
      result_.declined.push_back(
          best.splits > 1 ? "not held: whole tiles would leave workers idle"
                          : concat("not held: a tile of ", best.heldBytes(kernel_),
                                   " bytes is past a worker's ", holdLimit_, " bytes of cache"));
    }
    if (const char* reason = whyItWouldNotPay(best)) {
      result_.declined.emplace_back(reason);
      return;
    }
    offer(best);
    if (columns && !loops_.innermostIsKept) {  // Otherwise rows would gather every element.
      offer(completed(takesColumns ? rows() : *columns, workers_));
    }
    offerOtherTiles(best);
    offerOtherHolding(best);
    offerOtherTraffic(best);
  }

  void offer(const CpuTiles& tiles) {
    const bool losesKeptValues = !kernel_.kept.empty() && tiles.holding == Holding::No;
    const bool splitsPartialSums = kernel_.partialSums() > 0 && tiles.splits > 1;
    if (!losesKeptValues && !splitsPartialSums && takesInnerSums(tiles)) {
      appendUnique<CpuChoice>(result_.choices, tiles);
    }
  }

  CpuTiles shortRows(TileKind tile) const {
    const CpuChoice choice{
        .tile = tile,
        .workers = workers_,
        .holding = kernel_.heldBytes() > 0 ? Holding::InPlace : Holding::No,
        .streamsStores = outputOutgrowsCaches(kernel_, elements_, workers_, cpu_),
        .prefetchBytes = kShortRowPrefetchElements * elementBytes_};
    return tilesFor(kernel_, loops_, choice).value();
  }

  void listShortRows(TileKind tile) {
    CpuTiles tiles = shortRows(tile);
    offer(tiles);
    offerOtherTraffic(tiles);
    tiles.workers = 1;
    offer(tiles);
  }

  // True unless the kernel has inner sums that inner_sums.h cannot take with these tiles.
  bool takesInnerSums(const CpuTiles& tiles) const {
    const LoopNest& nest = tiles.nest;
    for (int index = 0; index < std::ssize(kernel_.tensors); ++index) {
      const KernelTensor& tensor = kernel_.tensors[index];
      const auto fits = [&](const Loop& loop) {
        return loop.extent == 1 ||
               (loop.extent > 0 && (loop.strides[index] == 0) == tiles.isColumns());
      };
      const bool fitsRuns = nest.inner.strides[index] == (tiles.isColumns() ? nest.fold : 0) &&
                            nest.copies == 1 && allOf(nest.outer, fits);
      if (tensor.innerSums &&
          (!fitsRuns || tiles.splits > 1 || tensor.firstStage + 1 == std::ssize(kernel_.stages))) {
        return false;
      }
    }
    return true;
  }

  // The reason to decline a kernel with kept values or sums on its way, or null if there is none.
  // The pipeline then takes a variant without them.
  const char* whyItWouldNotPay(const CpuTiles& tiles) const {
    if (!kernel_.kept.empty() &&
        (tiles.holding == Holding::No ||
         (tiles.isColumns() && isFarAway(tiles) && !keepsValuesFarAway(kernel_)))) {
      return "values are not kept between sweeps, since no near cache would hold them";
    }
    if (!takesInnerSums(tiles)) {
      return "inner sums need whole slices, and a sum for each run or for each column";
    }
    if (kernel_.partialSums() == 0) {
      return nullptr;
    }
    if (!kernel_.reduces() || loops_.innermostIsKept ||
        tripCount(loops_.reduced) <= kMaxGatheredRun) {
      return "column sums need a reduction along contiguous rows to join";
    }
    const int64_t partBytes = tripCount(loops_.reduced) * kernel_.partialSums() * sizeof(float);
    const int64_t minSlices =
        partBytes <= cpu_.coreCacheBytes ? kMinSlicesPerCachedPart : kMinSlicesPerPart;
    const bool hasFewRows = tripCount(loops_.kept) < minSlices * workers_ || tiles.splits > 1;
    return hasFewRows ? "too few rows repay a row of column sums for each worker" : nullptr;
  }

  // Tiles of one slice, whose runs are cut into equal steps.
  CpuTiles rows(int64_t longestStep = kMaxRowStep) const {
    CpuTiles tiles = tilesFor(kernel_, loops_, {}).value();
    const int64_t run = tiles.nest.inner.extent;
    tiles.stepLength = roundUp(ceilDiv(run, ceilDiv(run, longestStep)), kMostLanes);
    return tiles;
  }

  bool prefersColumns(const CpuTiles& columns) const {
    if (takesInnerSums(columns) && !takesInnerSums(rows())) {
      return true;
    }
    const int64_t runBytes = columns.nest.fold * elementBytes_;
    const bool hasWholeLines = kernel_.reduces() && runBytes % kLineBytes == 0;
    return runBytes < (hasWholeLines ? kFoldWholeLinesBelowBytes : width_.foldRunsBelowBytes);
  }

  // The number of parts that each slice is cut into. Splitting costs a second read from memory, so
  // it is done only if whole tiles would use under 80% of the workers' time, or if a slice has too
  // many steps.
  static int64_t splitsFor(const CpuTiles& tiles) {
    const bool balanced = 5 * tiles.count() >= 4 * roundUp(tiles.count(), tiles.workers);
    const int64_t toBalance = balanced ? 1 : tiles.workers / std::gcd(tiles.workers, tiles.count());
    const int64_t steps = std::max<int64_t>(1, tiles.steps());
    return ceilDiv(steps, ceilDiv(steps, roundUp(ceilDiv(steps, kMaxStepsPerSplit), toBalance)));
  }

  // True if what a tile holds between sweeps does not fit the core's own cache.
  bool isFarAway(const CpuTiles& tiles) const {
    return !cpu_.fitsCoreCache(tiles.heldBytes(kernel_));
  }

  static bool isOneRun(const CpuTiles& tiles) {
    return !tiles.isColumns() && tripCount(tiles.nest.outer) == 1;
  }

  // True if three stages can run at once, on three rows. A buffer of held values has room for one
  // row, so each value must be read by the very next stage, before the following row overwrites it.
  bool canPipeline(const CpuTiles& tiles) const {
    for (int i = 0; i < std::ssize(kernel_.tensors); ++i) {
      if (kernel_.tensors[i].isReread() && tiles.nest.access(i) == runtime::Access::Strided) {
        return false;
      }
    }
    const auto passesOneStage = [](const auto& entry) {
      return entry.second.lastStage == entry.second.firstStage + 1;
    };
    return isOneRun(tiles) && tiles.holding == Holding::InPlace && kernel_.stages.size() == 3 &&
           kernel_.stages.back().sweeps() && kernel_.partialSums() == 0 &&
           allOf(kernel_.kept, passesOneStage);
  }

  // True if a held tile should be copied to a dense buffer, and not read again in place.
  bool repaysCopy(const CpuTiles& tiles) const {
    if (isOneRun(tiles) || tiles.count() < kMinTilesToCopy * tiles.workers) {
      return false;
    }
    // Runs that lie a large power of two apart would crowd into a few sets of the cache.
    const int64_t distance = tiles.runLength() * elementBytes_;
    const bool isCrowded = tripCount(tiles.nest.outer) * (distance & -distance) > holdLimit_;
    return width_.copiesFarBands || !tiles.isColumns() || !isFarAway(tiles) || isCrowded;
  }

  // True if an output's runs have other data between them, as the two halves of a rotated head do.
  // Streaming short runs of that kind is up to twice as slow, since their partial lines never join.
  bool writesWithGaps() const {
    if (loops_.reduced.empty() || loops_.kept.size() + loops_.reduced.size() < 2) {
      return false;
    }
    const Loop& next = loops_.reduced.size() > 1 ? loops_.reduced.end()[-2] : loops_.kept.back();
    for (size_t i = 0; i < kernel_.tensors.size(); ++i) {
      const KernelTensor& tensor = kernel_.tensors[i];
      if (tensor.isLarge() && tensor.written && next.strides[i] > loops_.reduced.back().extent) {
        return true;
      }
    }
    return false;
  }

  // True if a tile's stores fill enough whole cache lines to repay the partial ones at their ends.
  bool writesLongStretches(const CpuTiles& tiles) const {
    if (tiles.isColumns()) {
      return tiles.slicesPerTile * tiles.nest.fold * elementBytes_ >= kMinRealignedBytes;
    }
    const int64_t runBytes = tiles.runLength() * elementBytes_;
    const bool hasWholeLines = runBytes > kLineBytes && runBytes % kLineBytes == 0;
    return runBytes >= kMinLongRunBytes || hasWholeLines || !writesWithGaps();
  }

  // Adds the choices that follow from the shape of a tile.
  CpuTiles completed(CpuTiles tiles, int64_t workers) const {
    tiles.workers = workers;
    tiles.splits = splitsFor(tiles);
    const int64_t heldBytes = tiles.heldBytes(kernel_);
    tiles.holding = tiles.splits > 1 || heldBytes == 0 || heldBytes > holdLimit_ ? Holding::No
                    : repaysCopy(tiles)                                          ? Holding::Copied
                                                                                 : Holding::InPlace;
    tiles.pipelined = canPipeline(tiles) && !isFarAway(tiles);
    const bool hasLongStretches = writesLongStretches(tiles);
    tiles.streamsStores = outputOutgrowsCaches(kernel_, elements_, workers_, cpu_) &&
                          (tiles.runsStartOnLines() || hasLongStretches);
    tiles.prefetchBytes = kPrefetchBytes;
    const int64_t bandLead = onlyReads(kernel_) ? kReadingBandLeadBytes : width_.bandLeadBytes;
    tiles.nearPrefetchBytes = tiles.isColumns()        ? (hasLongStretches ? bandLead : 0)
                              : onlyMovesData(kernel_) ? 0
                              : isOneRun(tiles) || !kernel_.reduces() ? kRowLeadBytes
                                                                      : 0;
    if (tiles.isColumns() && hasLongStretches && onlySumsFloats(kernel_) &&
        !tiles.finishesAtOnce(kernel_)) {
      tiles.prefetchBytes = 0;
      tiles.nearPrefetchBytes = kReadingBandLeadBytes / 2;
    }
    if (tiles.finishesAtOnce(kernel_)) {
      const std::vector<int>& stores = kernel_.stages[1].perSlice.stores;
      tiles.streamsStores =
          stores.size() == 1 && tiles.runsStartOnLines() &&
          outputOutgrowsCaches(kernel_.tensors[stores[0]], tripCount(loops_.kept), workers_, cpu_);
    }
    return tiles;
  }

  void offerOtherTiles(const CpuTiles& best) {
    if (best.isColumns()) {
      const auto offerBand = [&](int64_t columns, int64_t stepBytes) {
        offer(completed(withBand(kernel_, best, cpu_, columns, stepBytes), workers_));
      };
      offerBand(best.stretch() / 4, width_.columnStepBytes);
      offerBand(best.stretch() * 4, width_.columnStepBytes);
      offerBand(best.stretch(), width_.columnStepBytes / 4);
      offerBand(best.stretch(), width_.columnStepBytes * 4);
    } else {
      offer(completed(rows(kMaxRowStep / 4), workers_));
    }
    offer(completed(best, 1));
    offer(completed(best, cpu_.threads));
  }

  void offerOtherHolding(const CpuTiles& best) {
    CpuTiles other = best;
    other.pipelined = canPipeline(best) && !best.pipelined;
    offer(other);
    other.pipelined = false;
    const int64_t heldBytes = best.heldBytes(kernel_);
    if (best.splits == 1 && heldBytes > 0 && heldBytes <= 2 * holdLimit_) {
      for (const Holding holding : {Holding::No, Holding::InPlace, Holding::Copied}) {
        other.holding = holding;
        offer(other);
      }
    }
  }

  void offerOtherTraffic(const CpuTiles& best) {
    CpuTiles other = best;
    other.streamsStores = kernel_.fullSizeOutputs() > 0 && !best.streamsStores;
    offer(other);
    for (const int64_t bytes : {best.prefetchBytes / 4,
                                best.prefetchBytes > 0 ? best.prefetchBytes * 4 : kPrefetchBytes}) {
      other = best;
      other.prefetchBytes = bytes;
      offer(other);
    }
    if (best.tile == TileKind::Rows || best.isColumns()) {
      other = best;
      const int64_t usual = best.isColumns() ? kBandLeadBytes : kRowLeadBytes;
      other.nearPrefetchBytes = best.nearPrefetchBytes > 0 ? 0 : usual;
      offer(other);
    }
  }

  const StagedKernel& kernel_;
  const Loops& loops_;
  const CpuDescription& cpu_;
  WidthRules width_;
  int64_t elements_;
  int64_t elementBytes_;
  int64_t workers_;
  int64_t holdLimit_;  // the most bytes that a worker can hold in the shared cache
  Candidates<CpuChoice> result_;
};

}  // namespace

Candidates<CpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const CpuDescription& cpu) {
  return CpuRules(kernel, loops, cpu).list();
}

}  // namespace nvfuser_bench::compiler
