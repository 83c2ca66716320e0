#include "fusions/compiler/cpu/transposed_rows.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// The tiles of longer rows would be far past the first-level cache.
constexpr int64_t kLongestRow = 128;
// Each lane of a part's partial sums is one chain of additions, which bounds their rounding error.
constexpr int64_t kMaxRowsPerPart = 16384;

}  // namespace

Loops withShortestRows(const Loops& loops, const StagedKernel& kernel) {
  Loops sliced = withRunsAsSlices(loops, kernel);
  if (!kernel.reduces() && loops.kept.empty() && !sliced.kept.empty() &&
      sliced.kept.back().extent < std::min(kMostLanes, sliced.reduced[0].extent)) {
    std::swap(sliced.kept.back(), sliced.reduced[0]);
  }
  return sliced;
}

bool canTransposeRows(const StagedKernel& kernel, const Loops& loops) {
  if (loops.kept.empty() || loops.reduced.size() != 1 || loops.kept.back().extent < kMostLanes ||
      loops.reduced[0].extent > kLongestRow) {
    return false;
  }
  bool hasRows = false;
  for (size_t i = 0; i < kernel.tensors.size(); ++i) {
    const KernelTensor& tensor = kernel.tensors[i];
    const bool isInRows = loops.reduced[0].strides[i] == 1 && loops.kept.back().strides[i] > 1;
    const bool isWritable = isInRows || tensor.partialSums || loops.kept.back().strides[i] == 1;
    if (tensor.perElement &&
        (tensor.lookup || (tensor.random && !isInRows) || (tensor.written && !isWritable))) {
      return false;
    }
    hasRows |= tensor.isLarge() && isInRows;
  }
  return hasRows;
}

// Transposing costs a few operations for each vector of each tensor. Sweeping along a row leaves
// lanes empty in its last Value, and costs a merge of lanes for each reduction. That merge is long
// for all but a plain sum.
bool repaysTransposing(const StagedKernel& kernel, int64_t length, const CpuDescription& cpu) {
  const auto hasLongMerge = [](const Stage& stage) {
    return anyOf(stage.accumulators, [](const Accumulator& each) { return each.kind != Op::Sum; });
  };
  const bool isNarrow = widestElementBytes(kernel) < 4;
  if (!anyOf(kernel.stages, hasLongMerge)) {
    const int64_t limit = kernel.reduces() && !isNarrow ? cpu.lanes() : kMostLanes;
    return length < limit && length % cpu.lanes() != 0;
  }
  // In 16 bits, waiting for memory does not hide the merge. Longer rows then still gain, if the
  // tile is only that of one input and one output.
  const bool isLight = isNarrow && kernel.kept.empty() && kernel.stages.size() == 2 &&
                       std::ranges::count_if(kernel.tensors, &KernelTensor::isLarge) <= 2;
  const bool fillsWideVectors = cpu.vectorFillsLine() && length % kMostLanes == 0;
  return length < 2 * kMostLanes || kernel.fullSizeOutputs() == 0 || (isLight && !fillsWideVectors);
}

Schedule scheduleTransposedRows(const StagedKernel& kernel, const CpuTiles& tiles) {
  const int64_t rows = tripCount(tiles.nest.kept) * tiles.nest.inner.extent;
  const int64_t rowBytes = tiles.nest.outer[0].extent * widestElementBytes(kernel);
  const runtime::Tiling tiling{
      .parts =
          roundUp(kernel.partialSums() > 0 ? ceilDiv(rows, kMaxRowsPerPart) : 1, tiles.workers),
      .lookahead = std::min(tiles.nest.inner.extent,
                            roundUp(ceilDiv(tiles.prefetchBytes, rowBytes), kMostLanes))};
  Schedule result{.tile = TileKind::TransposedRows,
                  .nest = tiles.nest,
                  .holdsSlice = kernel.heldBytes() > 0,
                  .constants = trafficConstants(kernel, tiles.streamsStores),
                  .launches = {{tiling, tiles.workers}},
                  .parts = tiling.parts};
  result.label = describeSchedule(kernel, result, 1);
  return result;
}

}  // namespace nvfuser_bench::compiler
