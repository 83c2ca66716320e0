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
#include "fusions/compiler/cpu/packed_rows.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cpu/transposed_rows.h"

namespace nvfuser_bench::compiler {

namespace {

// Each step is summed apart and then added to the total, so its length bounds the rounding error.
constexpr int64_t kMaxRowStep = 2048;
constexpr int64_t kMinRunsPerStep = 2;
// A band that only reads takes more runs at once. Memory serves several streams faster than one,
// and each total is then loaded and stored less often.
constexpr int64_t kMinRunsPerReadingStep = 8;
constexpr int64_t kMaxStepsPerSplit = 1 << 16;
// A band of up to this many runs is narrowed until it is one step, and so keeps no running totals.
constexpr int64_t kFewRuns = 16;
// The prefetch distance: about what memory delivers to one core within its latency.
constexpr int64_t kPrefetchBytes = 8192;
constexpr int64_t kShortRowPrefetchElements = 2048;
// A second, shorter prefetch moves lines from the second-level cache to the first. A band's
// distance is shorter, because its sweep advances along several runs at once.
constexpr int64_t kRowLeadBytes = 1024;
constexpr int64_t kBandLeadBytes = 128;
constexpr int64_t kReadingBandLeadBytes = 512;
// Folded columns must be merged at the end of each sweep, which only this many runs repay.
constexpr int64_t kMinRunsToFold = 8;
// Widths of a band. Memory streams best from long runs, but a narrower band pays if a cache can
// then hold it. "Near" is the core's own cache, and "far" the shared one.
constexpr int64_t kBestBandBytes = 16384;
constexpr int64_t kMinUnalignedBandBytes = 1024;
constexpr int64_t kMinBandBytes = 512;
constexpr int64_t kMinCostlyBandBytes = 128;
constexpr int64_t kMostJoinedRunBytes = 1024;
// An unaligned band streams its stores only from this width on. The partial cache lines at both
// ends of each run need ordinary stores, which would outweigh the gain on a narrower one.
constexpr int64_t kMinRealignedBytes = 2048;
// The buffer that held inputs are copied to starts outside the cache. A worker's first tile pays
// for that in memory traffic, so copying needs this many tiles per worker.
constexpr int64_t kMinTilesToCopy = 3;
// A run this short would leave most lanes empty. Gathering one element from each of many runs is
// faster.
constexpr int64_t kMaxGatheredRun = 8;
// Each part of a partial sum writes a row that is read again later. This many slices must share a
// part to repay that, or fewer if the row fits the core's cache.
constexpr int64_t kMinSlicesPerPart = 8;
constexpr int64_t kMinSlicesPerCachedPart = 2;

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

constexpr WidthRules kWideVectors{2048, 32768, kBandLeadBytes, true};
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
    const std::optional<CpuTiles> columns = columnsIfPossible();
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
         (tiles.isColumns() && isFarAway(tiles) && !keepsValuesFarAway()))) {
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

  // Tiles of neighbouring slices, if those lie side by side in memory, or if their runs are so
  // short that gathering pays.
  std::optional<CpuTiles> columnsIfPossible() const {
    CpuChoice choice{.tile = TileKind::Columns, .folds = true};
    std::optional<CpuTiles> tiles = tilesFor(kernel_, loops_, choice);
    if (tiles && loops_.innermostIsKept &&
        tiles->runLength() * elementBytes_ <= kMostJoinedRunBytes) {
      // Narrow runs are joined until they fill whole Values.
      choice.copies = kMostLanes / std::gcd(kMostLanes, tiles->runLength());
      tiles = tilesFor(kernel_, loops_, choice);
    }
    const bool mayFold = tiles && tiles->nest.fold * elementBytes_ <= kBestBandBytes &&
                         tripCount(tiles->nest.outer) >= kMinRunsToFold;
    if (!(tiles && loops_.innermostIsKept) && !mayFold) {
      const Loops sliced = withRunsAsSlices(loops_, kernel_);
      const bool gathers = tripCount(sliced.reduced) <= kMaxGatheredRun && !sliced.kept.empty() &&
                           sliced.kept.back().extent >= kMostLanes;
      tiles = gathers ? tilesFor(kernel_, loops_, {.tile = TileKind::Columns}) : std::nullopt;
    }
    return tiles ? std::optional(withBand(*tiles, bestBandColumns(*tiles), width_.columnStepBytes))
                 : std::nullopt;
  }

  bool prefersColumns(const CpuTiles& columns) const {
    return columns.nest.fold * elementBytes_ < width_.foldRunsBelowBytes;
  }

  bool onlyReads() const { return kernel_.fullSizeOutputs() == 0 && kernel_.heldBytes() == 0; }

  bool keepsCostlyValues() const {
    return anyOf(kernel_.kept, [](const auto& entry) { return entry.second.isCostly; });
  }

  // Unlike a softmax, which has its online sums, such a kernel is worth holding in the shared
  // cache.
  bool keepsValuesFarAway() const { return keepsCostlyValues() && kernel_.stages.size() == 2; }

  // The width of a band in elements: one that a core's cache can hold, or else the one that streams
  // best. Memory serves narrow bands slowly, so only saved arithmetic repays the narrowest, and
  // only in 16 bits. Unaligned bands must be wider, because neighbours share a cache line in each
  // run.
  int64_t bestBandColumns(const CpuTiles& tiles) const {
    const int64_t best = kBestBandBytes / elementBytes_;
    const int64_t bytesPerColumn =
        std::max<int64_t>(1, tripCount(tiles.nest.outer) * kernel_.heldBytes());
    const int64_t near = cpu_.coreCacheBytes / 2 / bytesPerColumn;
    const int64_t far = holdLimit_ / bytesPerColumn;
    const bool aligned = tiles.runsStartOnLines();
    const int64_t leastBytes = !aligned                                   ? kMinUnalignedBandBytes
                               : keepsCostlyValues() && elementBytes_ < 4 ? kMinCostlyBandBytes
                                                                          : kMinBandBytes;
    // Two tiles overlap, so half the width is better as long as its runs stay long.
    if (near / 2 * elementBytes_ >= kMinRealignedBytes) {
      return std::min(best, near / 2);
    }
    if (near * elementBytes_ >= leastBytes) {
      return std::min(best, near);
    }
    const bool holdsFar = aligned && keepsValuesFarAway() && far * elementBytes_ >= kMinBandBytes;
    return holdsFar ? std::min(best, far) : best;
  }

  // Cuts the slices into bands of equal width, of about `columns` elements at most, and sets the
  // step to about `stepBytes`.
  CpuTiles withBand(CpuTiles tiles, int64_t columns, int64_t stepBytes) const {
    const LoopNest& nest = tiles.nest;
    const int64_t runs = tripCount(nest.outer);
    if (runs > 0 && runs <= kFewRuns && nest.fold == 1 && kernel_.heldBytes() == 0) {
      columns = std::min(columns, stepBytes / elementBytes_ / runs);
    }
    // A multiple of this many slices fills whole Values, which keeps every band aligned.
    const int64_t granule = nest.fold == 1 || tiles.runsStartOnLines()
                                ? kMostLanes / std::gcd(kMostLanes, nest.fold)
                                : 1;
    const int64_t slices = nest.inner.extent;
    const int64_t widest = std::max(granule, columns / nest.fold / granule * granule);
    tiles.slicesPerTile =
        nest.copies > 1
            ? slices
            : std::min(slices, roundUp(ceilDiv(slices, ceilDiv(slices, widest)), granule));
    const int64_t least = onlySumsFloats() ? 2 * kMinRunsPerReadingStep
                          : onlyReads()    ? kMinRunsPerReadingStep
                                           : kMinRunsPerStep;
    const int64_t fitting = stepBytes / (tiles.stretch() * elementBytes_);
    tiles.stepLength = std::min(nest.outer.back().extent,
                                std::clamp<int64_t>(runs <= fitting ? runs : fitting / 2 * 2, least,
                                                    runtime::kMostRunsPerStep));
    return tiles;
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

  // True for a plain sum or a plain look-up. With no arithmetic in the way, the processor's own
  // loads run far enough ahead, and a near prefetch only takes their place in its queue.
  bool onlyMovesData() const {
    const std::vector<NodeId>& nodes = kernel_.stages[0].perElement.nodes;
    return kernel_.heldBytes() == 0 && nodes.size() == 1 &&
           allOf(kernel_.stages[0].accumulators,
                 [](const Accumulator& each) { return each.kind == Op::Sum; });
  }

  // True for a plain sum in fp32. Over a band's many long runs, the processor's own prefetcher then
  // keeps more lines in flight than a far prefetch does.
  bool onlySumsFloats() const {
    return onlyMovesData() && onlyReads() && elementBytes_ == 4 && !kernel_.hasLookups();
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
    const bool hasLongStretches =
        !tiles.isColumns() ||
        tiles.slicesPerTile * tiles.nest.fold * elementBytes_ >= kMinRealignedBytes;
    tiles.streamsStores = outputOutgrowsCaches(kernel_, elements_, workers_, cpu_) &&
                          (tiles.runsStartOnLines() || hasLongStretches);
    tiles.prefetchBytes = kPrefetchBytes;
    const int64_t bandLead = onlyReads() ? kReadingBandLeadBytes : width_.bandLeadBytes;
    tiles.nearPrefetchBytes = tiles.isColumns() ? (hasLongStretches ? bandLead : 0)
                              : onlyMovesData() ? 0
                              : isOneRun(tiles) || !kernel_.reduces() ? kRowLeadBytes
                                                                      : 0;
    if (tiles.isColumns() && hasLongStretches && onlySumsFloats() &&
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
      offer(completed(withBand(best, best.stretch() / 4, width_.columnStepBytes), workers_));
      offer(completed(withBand(best, best.stretch() * 4, width_.columnStepBytes), workers_));
      offer(completed(withBand(best, best.stretch(), width_.columnStepBytes / 4), workers_));
      offer(completed(withBand(best, best.stretch(), width_.columnStepBytes * 4), workers_));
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
