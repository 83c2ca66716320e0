#include "fusions/compiler/cpu/bands.h"

#include <numeric>

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kMinRunsPerStep = 2;
// A band that only reads takes more runs at once. Memory serves several streams faster than one,
// and each total is then loaded and stored less often.
constexpr int64_t kMinRunsPerReadingStep = 8;
// A band of up to this many runs is narrowed until it is one step, and so keeps no running totals.
constexpr int64_t kFewRuns = 16;
// Folded columns must be merged at the end of each sweep, which only this many runs repay.
constexpr int64_t kMinRunsToFold = 8;
// Widths of a band. Memory streams best from long runs, but a narrower band pays if a cache can
// then hold it. "Near" is the core's own cache, and "far" the shared one.
constexpr int64_t kBestBandBytes = 16384;
constexpr int64_t kMinUnalignedBandBytes = 1024;
constexpr int64_t kMinBandBytes = 512;
constexpr int64_t kMinCostlyBandBytes = 128;
constexpr int64_t kMostJoinedRunBytes = 1024;

bool keepsCostlyValues(const StagedKernel& kernel) {
  return anyOf(kernel.kept, [](const auto& entry) { return entry.second.isCostly; });
}

// The width of a band in elements: one that a core's cache can hold, or else the one that streams
// best. Memory serves narrow bands slowly, so only saved arithmetic repays the narrowest, and
// only in 16 bits. Unaligned bands must be wider, because neighbours share a cache line in each
// run.
int64_t bestBandColumns(const StagedKernel& kernel, const CpuTiles& tiles,
                        const CpuDescription& cpu, int64_t holdLimit) {
  const int64_t elementBytes = widestElementBytes(kernel);
  const int64_t best = kBestBandBytes / elementBytes;
  const int64_t bytesPerColumn =
      std::max<int64_t>(1, tripCount(tiles.nest.outer) * kernel.heldBytes());
  const int64_t near = cpu.coreCacheBytes / 2 / bytesPerColumn;
  const int64_t far = holdLimit / bytesPerColumn;
  const bool aligned = tiles.runsStartOnLines();
  const int64_t leastBytes = !aligned ? kMinUnalignedBandBytes
                             : keepsCostlyValues(kernel) && elementBytes < 4 ? kMinCostlyBandBytes
                                                                             : kMinBandBytes;
  // Two tiles overlap, so half the width is better as long as its runs stay long.
  if (near / 2 * elementBytes >= kMinRealignedBytes) {
    return std::min(best, near / 2);
  }
  if (near * elementBytes >= leastBytes) {
    return std::min(best, near);
  }
  const bool keepsFar =
      aligned && keepsValuesFarAway(kernel) && far * elementBytes >= kMinBandBytes;
  // With AVX2, reading a folded band from memory again is faster than holding it far away.
  const bool foldsFar =
      tiles.nest.fold > 1 && cpu.vectorFillsLine() && far * elementBytes >= kMinRealignedBytes;
  return keepsFar || foldsFar ? std::min(best, far) : best;
}

int64_t leastRunsPerStep(const StagedKernel& kernel, const CpuTiles& band,
                         const CpuDescription& cpu) {
  if (onlySumsFloats(kernel)) {
    return 2 * kMinRunsPerReadingStep;
  }
  // A folded band has a total for each column, and those outgrow the first-level cache. AVX2's
  // sweep goes in blocks, which longer steps would push out of that cache.
  const bool hasManyTotals = band.nest.fold > 1 && kernel.reduces() && cpu.vectorFillsLine();
  return onlyReads(kernel) || hasManyTotals ? kMinRunsPerReadingStep : kMinRunsPerStep;
}

}  // namespace

std::optional<CpuTiles> bandIfPossible(const StagedKernel& kernel, const Loops& loops,
                                       const CpuDescription& cpu, int64_t holdLimit,
                                       int64_t stepBytes) {
  const int64_t elementBytes = widestElementBytes(kernel);
  CpuChoice choice{.tile = TileKind::Columns, .folds = true};
  std::optional<CpuTiles> tiles = tilesFor(kernel, loops, choice);
  if (tiles && loops.innermostIsKept && tiles->runLength() * elementBytes <= kMostJoinedRunBytes) {
    // Narrow runs are joined until they fill whole Values.
    choice.copies = kMostLanes / std::gcd(kMostLanes, tiles->runLength());
    tiles = tilesFor(kernel, loops, choice);
  }
  const bool mayFold = tiles && tiles->nest.fold * elementBytes <= kBestBandBytes &&
                       tripCount(tiles->nest.outer) >= kMinRunsToFold;
  if (!(tiles && loops.innermostIsKept) && !mayFold) {
    const Loops sliced = withRunsAsSlices(loops, kernel);
    const bool gathers = tripCount(sliced.reduced) <= kMaxGatheredRun && !sliced.kept.empty() &&
                         sliced.kept.back().extent >= kMostLanes;
    tiles = gathers ? tilesFor(kernel, loops, {.tile = TileKind::Columns}) : std::nullopt;
  }
  return tiles ? std::optional(withBand(kernel, *tiles, cpu,
                                        bestBandColumns(kernel, *tiles, cpu, holdLimit), stepBytes))
               : std::nullopt;
}

CpuTiles withBand(const StagedKernel& kernel, CpuTiles tiles, const CpuDescription& cpu,
                  int64_t columns, int64_t stepBytes) {
  const int64_t elementBytes = widestElementBytes(kernel);
  const LoopNest& nest = tiles.nest;
  const int64_t runs = tripCount(nest.outer);
  if (runs > 0 && runs <= kFewRuns && nest.fold == 1 && kernel.heldBytes() == 0) {
    columns = std::min(columns, stepBytes / elementBytes / runs);
  }
  // A multiple of this many slices fills whole Values, which keeps every band aligned.
  const int64_t granule =
      nest.fold == 1 || tiles.runsStartOnLines() ? kMostLanes / std::gcd(kMostLanes, nest.fold) : 1;
  const int64_t slices = nest.inner.extent;
  const int64_t widest = std::max(granule, columns / nest.fold / granule * granule);
  tiles.slicesPerTile =
      nest.copies > 1
          ? slices
          : std::min(slices, roundUp(ceilDiv(slices, ceilDiv(slices, widest)), granule));
  const int64_t least = leastRunsPerStep(kernel, tiles, cpu);
  const int64_t fitting = stepBytes / (tiles.stretch() * elementBytes);
  tiles.stepLength = std::min(nest.outer.back().extent,
                              std::clamp<int64_t>(runs <= fitting ? runs : fitting / 2 * 2, least,
                                                  runtime::kMostRunsPerStep));
  return tiles;
}

bool onlyReads(const StagedKernel& kernel) {
  return kernel.fullSizeOutputs() == 0 && kernel.heldBytes() == 0;
}

bool onlyMovesData(const StagedKernel& kernel) {
  const Stage& first = kernel.stages[0];
  return kernel.heldBytes() == 0 && first.perElement.nodes.size() == 1 &&
         allOf(first.accumulators, [](const Accumulator& each) { return each.kind == Op::Sum; });
}

bool onlySumsFloats(const StagedKernel& kernel) {
  return onlyMovesData(kernel) && onlyReads(kernel) && widestElementBytes(kernel) == 4 &&
         !kernel.hasLookups();
}

bool keepsValuesFarAway(const StagedKernel& kernel) {
  return keepsCostlyValues(kernel) && kernel.stages.size() == 2;
}

}  // namespace nvfuser_bench::compiler
