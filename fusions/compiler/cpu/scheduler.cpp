// Turns a choice into launches, and into the constants that the source is specialised on.
#include "fusions/compiler/cpu/scheduler.h"

#include "fusions/compiler/cpu/packed_rows.h"
#include "fusions/compiler/cpu/transposed_rows.h"

namespace nvfuser_bench::compiler {

namespace {

// The length of a part of partial sums bounds its rounding error.
constexpr int64_t kMaxSlicesPerPart = 2048;
constexpr int64_t kMinNarrowRealignedBytes = 2048;

int64_t partsFor(int64_t slices, int64_t workers) {
  const int64_t parts = roundUp(ceilDiv(slices, kMaxSlicesPerPart), workers);
  return ceilDiv(slices, ceilDiv(slices, parts));
}

// True if AVX2 code can stream these rows although they do not start on a cache line. It has no
// line writer for 16-bit types, but long rows that start on a vector leave only one partial line at
// each end.
bool rowsStartOnVectors(const CpuTiles& tiles, const StagedKernel& kernel,
                        const CpuDescription& cpu) {
  const int64_t runBytes = tiles.runLength() * widestElementBytes(kernel);
  return !cpu.vectorFillsLine() && !tiles.isColumns() && runBytes >= kMinLongRunBytes &&
         tiles.runLength() % (kMostLanes / 2) == 0;
}

// Realigning AVX2's vectors takes several shuffles for each line, and more at the end of a run.
bool repaysRealigning(const CpuTiles& tiles, const StagedKernel& kernel,
                      const CpuDescription& cpu) {
  return cpu.vectorFillsLine() ||
         (!tiles.isColumns() &&
          tiles.runLength() * widestElementBytes(kernel) >= kMinNarrowRealignedBytes);
}

}  // namespace

Schedule apply(const CpuChoice& choice, const StagedKernel& kernel, const Loops& loops,
               const CpuDescription& cpu) {
  const CpuTiles tiles = tilesFor(kernel, loops, choice).value();
  if (tiles.tile == TileKind::PackedRows) {
    return schedulePackedRows(kernel, tiles);
  }
  if (tiles.tile == TileKind::TransposedRows) {
    return scheduleTransposedRows(kernel, tiles);
  }
  runtime::Tiling tiling{
      .splitLength = std::max<int64_t>(1, ceilDiv(tiles.steps(), tiles.splits)),
      .tileWidth = tiles.slicesPerTile,
      .stepLength = tiles.stepLength,
      .fold = tiles.nest.fold,
      .copies = tiles.nest.copies,
      .spareRuns = tiles.nest.spareRuns,
      .parts = kernel.partialSums() > 0 ? partsFor(tiles.count(), tiles.workers) : 1,
      .lookahead =
          ceilDiv(tiles.prefetchBytes, tiles.elementsPerStep() * widestElementBytes(kernel))};
  tiling.splits = std::max<int64_t>(1, ceilDiv(tiles.steps(), tiling.splitLength));

  const bool isAligned = tiles.runsStartOnLines() || rowsStartOnVectors(tiles, kernel, cpu);
  Schedule result{.tile = tiles.tile,
                  .nest = tiles.nest,
                  .holdsSlice = tiles.holding != Holding::No,
                  .parts = tiling.parts};
  result.holdsFarAway = result.holdsSlice && !cpu.fitsCoreCache(tiles.heldBytes(kernel));
  result.constants = {{"kSplit", tiling.splits > 1},
                      {"kPipelined", tiles.pipelined},
                      {"kHeldInPlace", tiles.holding == Holding::InPlace},
                      {"kStreamsStores", tiles.streamsStores && isAligned},
                      {"kHasOneOutput", kernel.fullSizeOutputs() == 1},
                      {"kRealignsStores",
                       tiles.streamsStores && !isAligned && repaysRealigning(tiles, kernel, cpu)},
                      {"kHeldFarAway", result.holdsFarAway},
                      {"kNearLeadBytes", tiles.nearPrefetchBytes}};
  if (tiles.isColumns()) {
    result.constants.emplace_back("kPrefetchesFar", tiles.prefetchBytes > 0);
    result.constants.emplace_back("kHasSpareRuns", tiles.nest.spareRuns > 0);
    result.constants.emplace_back("kFinishesAtOnce", tiles.finishesAtOnce(kernel));
  } else {
    result.constants.emplace_back("kStepIsRun", tiles.stepLength >= tiles.stretch());
    result.constants.emplace_back("kOneStep", tiles.steps() == 1 && tiling.splits == 1);
  }
  // Every launch has the same number of workers, because the workspace's layout depends on it.
  const int64_t workers = std::min<int64_t>(tiles.workers, tiles.count() * tiling.splits);
  result.launches = launchesFor(kernel, tiling, [&](int64_t) { return workers; });
  result.label = describeSchedule(kernel, result, tiling.splits);
  return result;
}

}  // namespace nvfuser_bench::compiler
