#include "fusions/compiler/cpu/packed_rows.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// A multiple of this many rows fills whole Values and cache lines, whether a row has 2, 4 or 8
// elements.
constexpr int64_t kPackedRowGranule = 32;
// A part's partial sums are one chain of additions, so its length bounds their rounding error.
constexpr int64_t kMaxElementsPerPart = 32768;

// A per-slice tensor must be dense, a weight or a partial sum the same for all rows, and any other
// tensor dense row after row.
bool canPack(const KernelTensor& tensor, int64_t rowStride, int64_t stride, int64_t length) {
  if (tensor.lookup || tensor.positions) {
    return false;
  }
  if (!tensor.perElement) {
    return !tensor.random && rowStride == 1;
  }
  if (tensor.partialSums || (!tensor.fullSize && !tensor.random && !tensor.written)) {
    return rowStride == 0;
  }
  return rowStride == length && stride == 1;
}

}  // namespace

bool canPackRows(const StagedKernel& kernel, const Loops& loops) {
  if (loops.kept.size() != 1 || loops.reduced.size() != 1 || loops.kept[0].extent == 0 ||
      !contains(Sizes{2, 4, 8}, loops.reduced[0].extent)) {
    return false;
  }
  const auto& [length, strides] = loops.reduced[0];
  for (size_t i = 0; i < kernel.tensors.size(); ++i) {
    if (!canPack(kernel.tensors[i], loops.kept[0].strides[i], strides[i], length)) {
      return false;
    }
  }
  return true;
}

Schedule schedulePackedRows(const StagedKernel& kernel, const CpuTiles& tiles) {
  const int64_t rows = tiles.count();
  const int64_t length = tiles.runLength();
  const int64_t wanted = roundUp(ceilDiv(rows * length, kMaxElementsPerPart), tiles.workers);
  const int64_t rowsPerPart = roundUp(ceilDiv(rows, wanted), kPackedRowGranule);
  const runtime::Tiling tiling{
      .splitLength = rowsPerPart,
      .parts = ceilDiv(rows, rowsPerPart),
      .lookahead = tiles.prefetchBytes / widestElementBytes(kernel) / length};
  Schedule result{
      .tile = TileKind::PackedRows,
      .nest = tiles.nest,
      .holdsSlice = kernel.heldBytes() > 0,
      .constants = unionOf(trafficConstants(kernel, tiles.streamsStores), {{"kRowLength", length}}),
      .launches = {{tiling, std::min<int64_t>(tiles.workers, tiling.parts)}},
      .parts = tiling.parts};
  result.label = describeSchedule(kernel, result, 1);
  return result;
}

}  // namespace nvfuser_bench::compiler
