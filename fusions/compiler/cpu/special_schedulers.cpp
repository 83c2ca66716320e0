#include "fusions/compiler/cpu/special_schedulers.h"

#include "base/text.h"
#include "fusions/compiler/cpu/choice.h"

namespace nvfuser_bench::compiler {

namespace {

// The sums of this many columns fit the first-level cache.
constexpr int64_t kMostScatterColumns = 4096;
// Workers take turns, so that frequent indices are shared out. A turn writes about this many
// elements, which keeps the stores in long runs.
constexpr int64_t kElementsPerTurn = 16384;
// A transposing tile is read and written in runs of this many elements, and fits a core's cache.
constexpr int64_t kTransposedRows = 128;
constexpr int64_t kTransposedColumns = 512;

CpuBlockChoice blockChoice(const StagedKernel& kernel, int64_t elements, int64_t work,
                           const CpuDescription& cpu) {
  const int64_t workers = cpu.workersFor(work);
  return {workers, 1, 1, outputOutgrowsCaches(kernel, elements, workers, cpu)};
}

std::vector<CpuBlockChoice> withOtherTraffic(std::vector<CpuBlockChoice> choices) {
  CpuBlockChoice other = choices[0];
  other.streamsStores = !other.streamsStores;
  choices.push_back(other);
  other = choices[0];
  other.workers = 1;
  return unionOf({}, unionOf(choices, {other}));
}

std::vector<Launch> launchOf(const runtime::Tiling& tiling, int64_t workers) {
  return tiling.tiles > 0 ? std::vector<Launch>{{tiling, std::min<int64_t>(workers, tiling.tiles)}}
                          : std::vector<Launch>();
}

}  // namespace

std::string describe(const CpuBlockChoice& choice) {
  return concat("blocks workers=", choice.workers, " rows=", choice.rows,
                " columns=", choice.columns, choice.streamsStores ? " streamed-stores" : "");
}

Candidates<CpuBlockChoice> candidates(const ScatterKernel& kernel, const CpuDescription& cpu) {
  const int64_t places = tripCount(kernel.nest.kept);
  const int64_t length = kernel.nest.inner.extent;
  CpuBlockChoice best = blockChoice(kernel.staged, places * length,
                                    (places + tripCount(kernel.nest.outer)) * length, cpu);
  best.streamsStores &= length % kMostLanes == 0;
  const int64_t steps = std::max(ceilDiv(length, kMostScatterColumns),
                                 ceilDiv(best.workers, std::max<int64_t>(places, 1)));
  best.columns = roundUp(ceilDiv(length, steps), kMostLanes);
  best.rows =
      std::max<int64_t>(1, std::min(kElementsPerTurn / best.columns, places / best.workers / 8));
  return {withOtherTraffic({best})};
}

Schedule apply(const CpuBlockChoice& choice, const ScatterKernel& kernel,
               const CpuDescription& /*cpu*/) {
  const runtime::Tiling tiling{
      .splitLength = choice.rows,
      .stepLength = choice.columns,
      .tiles = tripCount(kernel.nest.kept) * ceilDiv(kernel.nest.inner.extent, choice.columns)};
  return {.tile = TileKind::Scatter,
          .nest = kernel.nest,
          .constants = trafficConstants(kernel.staged, choice.streamsStores),
          .launches = launchOf(tiling, choice.workers),
          .label = "scatter"};
}

Candidates<CpuBlockChoice> candidates(const TransposingKernel& kernel, const CpuDescription& cpu) {
  const int64_t elements = tripCount(kernel.nest.all());
  const auto tiled = [&](int64_t rows, int64_t columns) {
    CpuBlockChoice choice = blockChoice(kernel.staged, elements, elements, cpu);
    choice.rows = rows;
    choice.columns = columns;
    return choice;
  };
  const int64_t rows = kTransposedRows / (kernel.transposed.size() > 1 ? 2 : 1);
  return {withOtherTraffic(
      {tiled(rows, kTransposedColumns), tiled(rows / 2, kTransposedColumns / 4),
       tiled(rows / 2, 2 * kTransposedColumns), tiled(2 * rows, kTransposedColumns / 2)})};
}

Schedule apply(const CpuBlockChoice& choice, const TransposingKernel& kernel,
               const CpuDescription& /*cpu*/) {
  const runtime::Tiling tiling{
      .lookahead = ceilDiv(4 * kTransposedColumns, std::min(kernel.columns(), choice.columns)),
      .tiles = tripCount(kernel.nest.kept) * ceilDiv(kernel.rows(), choice.rows) *
               ceilDiv(kernel.columns(), choice.columns)};
  return {.tile = TileKind::Transposing,
          .nest = kernel.nest,
          .transposed = kernel.transposed,
          .constants = unionOf(trafficConstants(kernel.staged, choice.streamsStores),
                               {{"kTileRows", choice.rows}, {"kTileColumns", choice.columns}}),
          .launches = launchOf(tiling, choice.workers),
          .label = "transposing tiles"};
}

}  // namespace nvfuser_bench::compiler
