#include "fusions/compiler/cpu/choice.h"

#include "base/text.h"
#include "fusions/compiler/cpu/transposed_rows.h"

namespace nvfuser_bench::compiler {

std::string describe(const CpuChoice& choice) {
  const bool columns = choice.tile == TileKind::Columns;
  const bool packed = choice.tile == TileKind::PackedRows;
  const bool transposed = choice.tile == TileKind::TransposedRows;
  std::vector<std::string> parts{columns      ? "columns"
                                 : packed     ? "packed-rows"
                                 : transposed ? "transposed-rows"
                                              : "rows",
                                 concat("workers=", choice.workers)};
  const auto addIf = [&](bool applies, const auto&... words) {
    if (applies) {
      parts.push_back(concat(words...));
    }
  };
  addIf(columns, "slices=", choice.slicesPerTile);
  addIf(!packed && !transposed, "step=", choice.stepLength);
  addIf(true, "prefetch=", choice.prefetchBytes, '/', choice.nearPrefetchBytes);
  addIf(choice.copies > 1, "joined=", choice.copies);
  addIf(choice.splits > 1, "splits=", choice.splits);
  addIf(choice.holding == Holding::InPlace, "in-place");
  addIf(choice.holding == Holding::Copied, "copied");
  addIf(choice.pipelined, "pipelined");
  addIf(choice.streamsStores, "streamed-stores");
  return join(parts, " ");
}

int64_t CpuTiles::count() const {
  return tripCount(nest.kept) * (isColumns() ? ceilDiv(nest.inner.extent, slicesPerTile) : 1);
}

int64_t CpuTiles::steps() const {
  if (!isColumns()) {
    return tripCount(nest.outer) * ceilDiv(nest.inner.extent, stepLength);
  }
  const int64_t runs = nest.outer.back().extent;
  return tripCount(nest.outer) / runs * ceilDiv(runs, stepLength);
}

int64_t CpuTiles::elementsPerStep() const {
  return isColumns() ? stretch() * stepLength : std::min(stepLength, stretch());
}

bool CpuTiles::runsStartOnLines() const {
  return runLength() % kMostLanes == 0 || tripCount(nest.kept) * tripCount(nest.outer) == 1;
}

bool CpuTiles::finishesAtOnce(const StagedKernel& kernel) const {
  const auto isPlain = [](const Accumulator& each) {
    return each.kind == Op::Sum || each.kind == Op::Max;
  };
  return isColumns() && nest.fold * nest.copies == 1 && steps() == 1 && kernel.stages.size() == 2 &&
         allOf(kernel.stages[0].accumulators, isPlain) &&
         kernel.stages[0].perElement.stores.empty() && !kernel.stages[1].sweeps();
}

std::optional<CpuTiles> tilesFor(const StagedKernel& kernel, const Loops& loops,
                                 const CpuChoice& choice) {
  if (choice.tile == TileKind::Rows) {
    return CpuTiles{choice, asRows(loops)};
  }
  if (choice.tile == TileKind::PackedRows) {
    return CpuTiles{choice, asRows(withRunsAsSlices(loops, kernel))};
  }
  if (choice.tile == TileKind::TransposedRows) {
    return CpuTiles{choice, acrossSlices(withShortestRows(loops, kernel))};
  }
  const std::optional<LoopNest> nest =
      asColumns(choice.folds ? loops : withRunsAsSlices(loops, kernel), kernel, choice.folds);
  if (!nest) {
    return std::nullopt;
  }
  CpuTiles tiles{choice, choice.copies > 1 ? withRunsJoined(*nest, kernel, choice.copies) : *nest};
  tiles.copies = tiles.nest.copies;
  return tiles;
}

Loops withRunsAsSlices(Loops loops, const StagedKernel& kernel) {
  if (!kernel.reduces() && loops.kept.empty() && loops.reduced.size() > 1) {
    loops.kept.assign(loops.reduced.begin(), loops.reduced.end() - 1);
    loops.reduced = {loops.reduced.back()};
  }
  return loops;
}

int64_t widestElementBytes(const StagedKernel& kernel) {
  int bytes = 1;
  for (const KernelTensor& tensor : kernel.tensors) {
    bytes = std::max(bytes, tensor.isLarge() ? tensor.elementBytes : 1);
  }
  return bytes;
}

Constants trafficConstants(const StagedKernel& kernel, bool streamsStores) {
  return {{"kHeldInPlace", true},     {"kHeldFarAway", false},
          {"kRealignsStores", false}, {"kStreamsStores", streamsStores},
          {"kNearLeadBytes", 0},      {"kHasOneOutput", kernel.fullSizeOutputs() == 1}};
}

bool outputOutgrowsCaches(const StagedKernel& kernel, int64_t elements, int64_t workers,
                          const CpuDescription& cpu) {
  int64_t bytes = 0;
  bool feedsKernel = false;
  for (const KernelTensor& tensor : kernel.tensors) {
    // A line that is updated in place has just been read, so streaming would save nothing.
    if (tensor.isLarge() && tensor.written && !tensor.inPlace) {
      bytes += elements * tensor.elementBytes;
    }
    feedsKernel |= tensor.isLarge() && tensor.readLater;
  }
  return cpu.outgrowsCaches(bytes, workers, feedsKernel);
}

bool outputOutgrowsCaches(const KernelTensor& output, int64_t elements, int64_t workers,
                          const CpuDescription& cpu) {
  return !output.inPlace &&
         cpu.outgrowsCaches(elements * output.elementBytes, workers, output.readLater);
}

}  // namespace nvfuser_bench::compiler
