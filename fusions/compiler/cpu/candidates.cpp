// The rules that choose how a CPU runs a kernel over slices, and the other choices worth timing.
#include <numeric>

#include "base/text.h"
#include "fusions/compiler/cpu/packed_rows.h"
#include "fusions/compiler/cpu/scheduler.h"

namespace nvfuser_bench::compiler {

namespace {

// Less work than this does not repay waking a thread.
constexpr int64_t kMinElementsPerWorker = 8192;
// Steps are also the blocks in which sums are taken, which bounds their rounding error.
constexpr int64_t kMaxRowStep = 2048;
constexpr int64_t kMinRunsPerStep = 2;
constexpr int64_t kMaxRunsPerStep = 64;
constexpr int64_t kMaxStepsPerSplit = 1 << 16;
// About what memory delivers to a core within its latency.
constexpr int64_t kPrefetchBytes = 8192;
constexpr int64_t kPackedPrefetchElements = 2048;
// A second prefetch takes lines on to the first level. A band's sweep goes down several runs.
constexpr int64_t kRowLeadBytes = 1024;
constexpr int64_t kBandLeadBytes = 128;
constexpr int64_t kMinRunsToFold = 8;
// Memory streams best from long runs. Short ones are worth it where a cache then holds the band.
constexpr int64_t kBestBandBytes = 16384;
constexpr int64_t kMinFarBandBytes = 1024;
constexpr int64_t kMinNearBandBytes = 128;
// The ends of each stretch cannot be streamed, and cost more than a shorter one would gain.
constexpr int64_t kMinRealignedBytes = 2048;
// The buffer for held inputs starts cold, so a worker's first tile pays for it in memory traffic.
constexpr int64_t kMinTilesToCopy = 3;
// Runs up to this long are so much narrower than a Value that gathering from many is faster.
constexpr int64_t kMaxGatheredRun = 8;
// Each part of partial sums costs a row of memory, which so many slices must repay.
constexpr int64_t kMinSlicesPerPart = 8;
constexpr int64_t kMinSlicesPerCachedPart = 2;

// What depends on whether a vector fills a cache line, as it does with AVX-512 and not with AVX2.
struct WidthRules {
  // Shorter runs waste lanes and parts of cache lines, so neighbouring slices are folded together.
  int64_t foldRunsBelowBytes;
  int64_t columnStepBytes;
  int64_t bandLeadBytes;
  // With half as many bytes in each store, copying a band costs more than reading it again from
  // the shared cache.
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
        workers_(std::clamp<int64_t>(elements_ / kMinElementsPerWorker, 1, cpu.threads)),
        holdLimit_(std::max(cpu.coreCacheBytes, cpu.sharedCacheBytes / 2 / workers_)) {}

  Candidates<CpuChoice> list() && {
    if (canPackRows(kernel_, withRunsAsSlices(loops_, kernel_))) {
      listPackedRows();
      return std::move(result_);
    }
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
      return std::move(result_);
    }
    offer(best);
    if (columns && !loops_.innermostIsKept) {  // else rows would gather every element
      offer(completed(takesColumns ? rows() : *columns, workers_));
    }
    offerOtherTiles(best);
    offerOtherHolding(best);
    offerOtherTraffic(best);
    return std::move(result_);
  }

 private:
  void offer(const CpuTiles& tiles) {
    const bool losesKeptValues = !kernel_.kept.empty() && tiles.holding == Holding::No;
    const bool splitsPartialSums = kernel_.partialSums() > 0 && tiles.splits > 1;
    if (!losesKeptValues && !splitsPartialSums) {
      appendUnique<CpuChoice>(result_.choices, tiles);
    }
  }

  void listPackedRows() {
    const CpuChoice best{.tile = TileKind::PackedRows,
                         .workers = workers_,
                         .holding = kernel_.heldBytes() > 0 ? Holding::InPlace : Holding::No,
                         .streamsStores = outputOutgrowsCaches(),
                         .prefetchBytes = kPackedPrefetchElements * elementBytes_};
    CpuTiles tiles = tilesFor(kernel_, loops_, best).value();
    offer(tiles);
    offerOtherTraffic(tiles);
    tiles.workers = 1;
    offer(tiles);
  }

  // Null where nothing speaks against the kernel's partial sums and kept values.
  const char* whyItWouldNotPay(const CpuTiles& tiles) const {
    if (!kernel_.kept.empty() &&
        (tiles.holding == Holding::No || (tiles.isColumns() && isFarAway(tiles)))) {
      return "values are not kept between sweeps, since no near cache would hold them";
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

  // Output that the cores' caches can keep is more useful there than in memory. So is what a later
  // kernel can read from the shared cache.
  bool outputOutgrowsCaches() const {
    int64_t bytes = 0;
    bool feedsKernel = false;
    for (const KernelTensor& tensor : kernel_.tensors) {
      // A line that is updated in place has just been read, so streaming would save nothing.
      if (tensor.isLarge() && tensor.written && !tensor.inPlace) {
        bytes += elements_ * tensor.elementBytes;
      }
      feedsKernel |= tensor.isLarge() && tensor.readLater;
    }
    return bytes > workers_ * (feedsKernel ? holdLimit_ : cpu_.coreCacheBytes);
  }

  CpuTiles rows(int64_t longestStep = kMaxRowStep) const {
    CpuTiles tiles = tilesFor(kernel_, loops_, {}).value();
    const int64_t run = tiles.nest.inner.extent;
    tiles.stepLength = roundUp(ceilDiv(run, ceilDiv(run, longestStep)), kMostLanes);
    return tiles;
  }

  // Columns that lie side by side, or else very short runs that are gathered.
  std::optional<CpuTiles> columnsIfPossible() const {
    CpuChoice choice{.tile = TileKind::Columns, .folds = true};
    std::optional<CpuTiles> tiles = tilesFor(kernel_, loops_, choice);
    if (tiles && loops_.innermostIsKept && tiles->runLength() * elementBytes_ <= kMinFarBandBytes) {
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

  // The widest band that a core's cache can hold, or else the band that streams best. The shared
  // cache is little faster than memory, so it is worth a narrower band only if that saves two
  // reads. Neighbouring bands share a line of each run that does not start on one.
  int64_t bestBandColumns(const CpuTiles& tiles) const {
    const int64_t best = kBestBandBytes / elementBytes_;
    const int64_t bytesPerColumn =
        std::max<int64_t>(1, tripCount(tiles.nest.outer) * kernel_.heldBytes());
    const int64_t near = cpu_.coreCacheBytes / 2 / bytesPerColumn;
    const int64_t far = holdLimit_ / bytesPerColumn;
    const bool aligned = tiles.runsStartOnLines();
    if (near * elementBytes_ >= (aligned ? kMinNearBandBytes : kMinFarBandBytes)) {
      return std::min(best, near);
    }
    const bool holdsFar =
        aligned && kernel_.stages.size() > 2 && far * elementBytes_ >= kMinFarBandBytes;
    return holdsFar ? std::min(best, far) : best;
  }

  // Bands of equal width, up to `columns` where whole slices allow it.
  CpuTiles withBand(CpuTiles tiles, int64_t columns, int64_t stepBytes) const {
    const LoopNest& nest = tiles.nest;
    // So many slices fill whole Values, which keeps every band aligned.
    const int64_t granule = nest.fold == 1 || tiles.runsStartOnLines()
                                ? kMostLanes / std::gcd(kMostLanes, nest.fold)
                                : 1;
    const int64_t slices = nest.inner.extent;
    const int64_t widest = std::max(granule, columns / nest.fold / granule * granule);
    tiles.slicesPerTile =
        nest.copies > 1
            ? slices
            : std::min(slices, roundUp(ceilDiv(slices, ceilDiv(slices, widest)), granule));
    tiles.stepLength = std::min(nest.outer.back().extent,
                                std::clamp(stepBytes / (tiles.stretch() * elementBytes_) / 2 * 2,
                                           kMinRunsPerStep, kMaxRunsPerStep));
    return tiles;
  }

  // Slices are split only where whole tiles would leave workers idle, since it costs a second read.
  static int64_t splitsFor(const CpuTiles& tiles) {
    const bool balanced = 5 * tiles.count() >= 4 * roundUp(tiles.count(), tiles.workers);
    const int64_t toBalance = balanced ? 1 : tiles.workers / std::gcd(tiles.workers, tiles.count());
    const int64_t steps = std::max<int64_t>(1, tiles.steps());
    return ceilDiv(steps, ceilDiv(steps, roundUp(ceilDiv(steps, kMaxStepsPerSplit), toBalance)));
  }

  bool isFarAway(const CpuTiles& tiles) const {
    return !cpu_.fitsCoreCache(tiles.heldBytes(kernel_));
  }

  static bool isOneRun(const CpuTiles& tiles) {
    return !tiles.isColumns() && tripCount(tiles.nest.outer) == 1;
  }

  // Each stage must have read a buffer of held values before the stage before it writes there
  // again.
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

  bool repaysCopy(const CpuTiles& tiles) const {
    if (isOneRun(tiles) || tiles.count() < kMinTilesToCopy * tiles.workers) {
      return false;
    }
    // Runs that lie a large power of two apart would crowd into a few sets of the cache.
    const int64_t distance = tiles.runLength() * elementBytes_;
    const bool isCrowded = tripCount(tiles.nest.outer) * (distance & -distance) > holdLimit_;
    return width_.copiesFarBands || !tiles.isColumns() || !isFarAway(tiles) || isCrowded;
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
    tiles.streamsStores = outputOutgrowsCaches() && (tiles.runsStartOnLines() || hasLongStretches);
    tiles.prefetchBytes = kPrefetchBytes;
    tiles.nearPrefetchBytes = tiles.isColumns() ? (hasLongStretches ? width_.bandLeadBytes : 0)
                              : isOneRun(tiles) || !kernel_.reduces() ? kRowLeadBytes
                                                                      : 0;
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
    for (const int64_t bytes : {best.prefetchBytes / 4, best.prefetchBytes * 4}) {
      other = best;
      other.prefetchBytes = bytes;
      offer(other);
    }
    if (best.tile != TileKind::PackedRows) {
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
