#include "fusions/compiler/cpu/scheduler.h"

#include <numeric>

#include "fusions/compiler/cpu/packed_rows.h"
#include "fusions/compiler/support/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// Lanes of the widest Value. Multiples of it suit every instruction set.
constexpr int64_t kLanes = 32;
// Less work than this does not repay waking a thread.
constexpr int64_t kMinElementsPerWorker = 8192;
// Steps are also the blocks in which sums are taken, which bounds their rounding error.
constexpr int64_t kMaxRowStep = 2048;
constexpr int64_t kColumnStepBytes = 32768;
constexpr int64_t kMinRunsPerStep = 2;
constexpr int64_t kMaxRunsPerStep = 64;
constexpr int64_t kMaxStepsPerSplit = 1 << 16;
// About what memory delivers to a core within its latency.
constexpr int64_t kPrefetchBytes = 8192;
// A second prefetch takes lines on to the first level. A band's sweep goes down several runs.
constexpr int64_t kRowLeadBytes = 1024;
constexpr int64_t kBandLeadBytes = 128;
// Shorter runs waste lanes and parts of cache lines, so neighbouring slices are folded together.
constexpr int64_t kFoldRunsBelowBytes = 2048;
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
// Each part of partial sums costs a row of memory, and its length bounds the rounding error.
constexpr int64_t kMinSlicesPerPart = 8;
constexpr int64_t kMinSlicesPerCachedPart = 2;
constexpr int64_t kMaxSlicesPerPart = 2048;
constexpr int64_t kSumBytes = sizeof(float);

// The sizes that both schedules decide by.
struct Work {
  int64_t workers = 1;
  int64_t elementBytes = 1;  // of the widest tensor that is streamed
  int64_t bytesWritten = 0;
  bool feedsKernel = false;
  int64_t holdLimit = 0;  // the most bytes that a worker can hold in the shared cache
};

Work measure(const StagedKernel& kernel, const Loops& loops, const CpuDescription& cpu) {
  const int64_t elements = tripCount(loops.kept) * tripCount(loops.reduced);
  Work work;
  work.workers = std::clamp<int64_t>(elements / kMinElementsPerWorker, 1, cpu.threads);
  work.holdLimit = std::max(cpu.coreCacheBytes, cpu.sharedCacheBytes / 2 / work.workers);
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.perElement && tensor.fullSize) {
      work.elementBytes = std::max<int64_t>(work.elementBytes, tensor.elementBytes);
      // A line that is updated in place has just been read, so streaming would save nothing.
      work.bytesWritten += tensor.written && !tensor.inPlace ? elements * tensor.elementBytes : 0;
      work.feedsKernel |= tensor.readLater;
    }
  }
  return work;
}

// A tiling before it is shared out.
struct Tiles {
  int64_t count;
  int64_t width;  // these two as in runtime::Tiling
  int64_t stepLength;
  int64_t steps;
  int64_t elementsPerStep;
};

Tiles tileRows(const LoopNest& nest) {
  const int64_t stepsPerRun = ceilDiv(nest.inner.extent, kMaxRowStep);
  const int64_t length = roundUp(ceilDiv(nest.inner.extent, stepsPerRun), kLanes);
  return {tripCount(nest.kept), 1, length,
          tripCount(nest.outer) * ceilDiv(nest.inner.extent, length),
          std::min(length, nest.inner.extent)};
}

int64_t runLength(const LoopNest& nest) { return nest.inner.extent * nest.fold * nest.copies; }

bool runsStartOnLines(const LoopNest& nest) {
  return runLength(nest) % kLanes == 0 || tripCount(nest.kept) * tripCount(nest.outer) == 1;
}

// The widest band that a core's cache can hold, or else the band that streams best. The shared
// cache is little faster than memory, so it is worth a narrower band only if that saves two reads.
// Neighbouring bands share a line of each run that does not start on one.
int64_t bandColumns(const LoopNest& nest, const StagedKernel& kernel, const Work& work,
                    const CpuDescription& cpu) {
  const int64_t best = kBestBandBytes / work.elementBytes;
  const int64_t bytesPerColumn = std::max<int64_t>(1, tripCount(nest.outer) * kernel.heldBytes());
  const int64_t near = cpu.coreCacheBytes / 2 / bytesPerColumn;
  const int64_t far = work.holdLimit / bytesPerColumn;
  const bool aligned = runsStartOnLines(nest);
  if (near * work.elementBytes >= (aligned ? kMinNearBandBytes : kMinFarBandBytes)) {
    return std::min(best, near);
  }
  const bool holdsFar =
      aligned && kernel.stages.size() > 2 && far * work.elementBytes >= kMinFarBandBytes;
  return holdsFar ? std::min(best, far) : best;
}

Tiles tileColumns(const LoopNest& nest, const StagedKernel& kernel, const Work& work,
                  const CpuDescription& cpu) {
  // So many slices fill whole Values, which keeps every band aligned.
  const int64_t granule =
      nest.fold == 1 || runsStartOnLines(nest) ? kLanes / std::gcd(kLanes, nest.fold) : 1;
  const int64_t widest =
      std::max(granule, bandColumns(nest, kernel, work, cpu) / nest.fold / granule * granule);
  const int64_t width =
      nest.copies > 1
          ? nest.inner.extent
          : std::min(
                nest.inner.extent,
                roundUp(ceilDiv(nest.inner.extent, ceilDiv(nest.inner.extent, widest)), granule));
  const int64_t runs = nest.outer.back().extent;
  const int64_t columns = width * nest.fold * nest.copies;
  const int64_t runsPerStep =
      std::min(runs, std::clamp(kColumnStepBytes / (columns * work.elementBytes) / 2 * 2,
                                kMinRunsPerStep, kMaxRunsPerStep));
  return {tripCount(nest.kept) * ceilDiv(nest.inner.extent, width), width, runsPerStep,
          tripCount(nest.outer) / runs * ceilDiv(runs, runsPerStep), columns * runsPerStep};
}

// Slices are split only where whole tiles would leave workers idle, since it costs a second read.
int64_t splitsFor(const Tiles& tiles, int64_t workers) {
  const bool balanced = 5 * tiles.count >= 4 * roundUp(tiles.count, workers);
  const int64_t toBalance = balanced ? 1 : workers / std::gcd(workers, tiles.count);
  return roundUp(std::max<int64_t>(1, ceilDiv(tiles.steps, kMaxStepsPerSplit)), toBalance);
}

// Any loop of a pointwise kernel may count as kept.
Loops withRunsAsSlices(Loops loops, const StagedKernel& kernel) {
  if (!kernel.reduces() && loops.reduced.size() > 1) {
    loops.kept.assign(loops.reduced.begin(), loops.reduced.end() - 1);
    loops.reduced = {loops.reduced.back()};
  }
  return loops;
}

// Nothing where lanes do better along the rows.
std::optional<LoopNest> chooseColumns(Loops loops, const StagedKernel& kernel, const Work& work) {
  std::optional<LoopNest> folded = asColumns(loops, kernel);
  if (folded && loops.innermostIsKept) {
    // Narrow runs are joined until they fill whole Values.
    const int64_t copies = kLanes / std::gcd(kLanes, folded->inner.extent);
    const bool narrow = folded->inner.extent * work.elementBytes <= kMinFarBandBytes;
    return narrow ? withRunsJoined(*folded, kernel, copies) : folded;
  }
  if (folded && folded->fold * work.elementBytes < kFoldRunsBelowBytes &&
      tripCount(folded->outer) >= kMinRunsToFold) {
    return folded;
  }
  loops = withRunsAsSlices(loops, kernel);
  const bool gathers = tripCount(loops.reduced) <= kMaxGatheredRun && !loops.kept.empty() &&
                       loops.kept.back().extent >= kLanes;
  return gathers ? asColumns(loops, kernel, /*folds=*/false) : std::nullopt;
}

// Nothing where a kernel of its own would take these sums faster.
std::optional<int64_t> partsFor(const StagedKernel& kernel, const Loops& loops, int64_t workers,
                                const CpuDescription& cpu) {
  const int64_t slices = tripCount(loops.kept);
  const int64_t partBytes = tripCount(loops.reduced) * kernel.partialSums() * kSumBytes;
  const int64_t minSlices =
      partBytes <= cpu.coreCacheBytes ? kMinSlicesPerCachedPart : kMinSlicesPerPart;
  if (!kernel.reduces() || loops.innermostIsKept || slices < minSlices * workers ||
      tripCount(loops.reduced) <= kMaxGatheredRun) {
    return std::nullopt;
  }
  const int64_t parts = roundUp(ceilDiv(slices, kMaxSlicesPerPart), workers);
  return ceilDiv(slices, ceilDiv(slices, parts));
}

// Each stage must have read a buffer of held values before the stage before it writes there again.
bool canPipeline(const StagedKernel& kernel, const LoopNest& nest) {
  for (int i = 0; i < std::ssize(kernel.tensors); ++i) {
    if (kernel.tensors[i].isReread() && nest.access(i) == runtime::Access::Strided) {
      return false;
    }
  }
  const auto passesOneStage = [](const auto& entry) {
    return entry.second.lastStage == entry.second.firstStage + 1;
  };
  return kernel.stages.size() == 3 && kernel.stages.back().sweeps() && kernel.partialSums() == 0 &&
         allOf(kernel.kept, passesOneStage);
}

}  // namespace

std::optional<Schedule> schedule(const StagedKernel& kernel, const Loops& loops,
                                 const CpuDescription& cpu) {
  const Work work = measure(kernel, loops, cpu);
  // Output that the cores' caches can keep is more useful there than in memory. So is what a later
  // kernel can read from the shared cache.
  const bool outgrowsCaches =
      work.bytesWritten > work.workers * (work.feedsKernel ? work.holdLimit : cpu.coreCacheBytes);
  if (auto packed = schedulePackedRows(kernel, withRunsAsSlices(loops, kernel), work.workers,
                                       outgrowsCaches)) {
    return packed;
  }
  const std::optional<LoopNest> columns = chooseColumns(loops, kernel, work);
  Schedule result{.tile = columns ? TileKind::Columns : TileKind::Rows,
                  .nest = columns ? *columns : asRows(loops)};
  const Tiles tiles = columns ? tileColumns(result.nest, kernel, work, cpu) : tileRows(result.nest);

  runtime::Tiling tiling{.tileWidth = tiles.width,
                         .stepLength = tiles.stepLength,
                         .fold = result.nest.fold,
                         .copies = result.nest.copies};
  tiling.splitLength = std::max<int64_t>(1, ceilDiv(tiles.steps, splitsFor(tiles, work.workers)));
  tiling.splits = std::max<int64_t>(1, ceilDiv(tiles.steps, tiling.splitLength));
  tiling.lookahead = ceilDiv(kPrefetchBytes, tiles.elementsPerStep * work.elementBytes);
  if (kernel.partialSums() > 0) {
    const std::optional<int64_t> parts = partsFor(kernel, loops, work.workers, cpu);
    if (!parts || tiling.splits > 1) {
      return std::nullopt;
    }
    result.parts = tiling.parts = *parts;
  }

  const int64_t heldBytes = tiles.steps * tiles.elementsPerStep * kernel.heldBytes();
  result.holdsSlice = tiling.splits == 1 && heldBytes > 0 && heldBytes <= work.holdLimit;
  const LoopNest& nest = result.nest;
  const bool aligned = runsStartOnLines(nest);
  const bool hasLongStretches =
      !columns || tiles.width * nest.fold * work.elementBytes >= kMinRealignedBytes;
  const bool heldFarAway = result.holdsSlice && heldBytes > cpu.coreCacheBytes / 2;
  if (heldFarAway && columns && !kernel.kept.empty()) {
    return std::nullopt;  // without the kept values, a nearer cache may hold a band
  }
  const bool inPlace = !columns && tripCount(nest.outer) == 1;
  const bool pipelined = inPlace && result.holdsSlice && !heldFarAway && canPipeline(kernel, nest);
  result.constants = {{"kSplit", tiling.splits > 1},
                      {"kPipelined", pipelined},
                      {"kHeldInPlace", inPlace || tiles.count < kMinTilesToCopy * work.workers},
                      {"kStreamsStores", outgrowsCaches && aligned},
                      {"kHasOneOutput", kernel.fullSizeOutputs() == 1},
                      {"kRealignsStores", outgrowsCaches && !aligned && hasLongStretches},
                      {"kHeldFarAway", heldFarAway},
                      {"kNearLeadBytes", columns ? kBandLeadBytes * hasLongStretches
                                                 : kRowLeadBytes * (inPlace || !kernel.reduces())}};
  if (!columns) {
    result.constants.emplace_back("kOneStep", tiles.steps == 1 && tiling.splits == 1);
  }
  // Every launch has the same workers, because they lay out the workspace.
  const int64_t workers = std::min<int64_t>(work.workers, tiles.count * tiling.splits);
  result.launches = launchesFor(kernel, tiling, [&](int64_t) { return workers; });
  result.label = describeSchedule(kernel, result, tiling.splits);
  return result;
}

}  // namespace nvfuser_bench::compiler
