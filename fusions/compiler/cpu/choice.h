// What the CPU scheduler decides for a pointwise or reduction kernel. The terms:
//
//   slice   the elements that are reduced together, such as one channel of a batch norm
//   run     one trip through the innermost loop
//   tile    the slices that a worker handles together: one row, or a band of adjacent columns
//   sweep   one stage's pass over a tile
//   step    the piece of a sweep between two updates of its addresses and running totals
//   Value   the two hardware vectors that generated code computes with
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cpu/description.h"

namespace nvfuser_bench::compiler {

// From this length on, streaming a row repays a partial cache line at each of its ends.
constexpr int64_t kMinLongRunBytes = 768;

// Where later sweeps find what the first one read.
enum class Holding {
  No,       // in memory
  InPlace,  // in the cache, at its own addresses
  Copied,   // in the cache, in a dense buffer
};

struct CpuChoice {
  TileKind tile = TileKind::Rows;
  bool folds = false;         // columns: a slice's innermost run counts as adjacent columns
  int64_t copies = 1;         // columns: the number of short runs that are joined into one
  int64_t slicesPerTile = 1;  // columns: the band's width
  int64_t stepLength = 1;     // elements of a row, or runs of a band
  int64_t workers = 1;
  int64_t splits = 1;  // the parts that each slice is cut into, for different workers
  Holding holding = Holding::No;
  bool pipelined = false;         // three stages run at once, each on a tile of its own
  bool streamsStores = false;     // uses non-temporal stores, which bypass the caches
  int64_t prefetchBytes = 0;      // the distance of prefetches into the second-level cache
  int64_t nearPrefetchBytes = 0;  // the same for the first-level cache, or 0 for none

  bool operator==(const CpuChoice&) const = default;
};

std::string describe(const CpuChoice& choice);

// A choice, together with the loops that it applies to.
struct CpuTiles : CpuChoice {
  LoopNest nest{};

  bool isColumns() const { return tile == TileKind::Columns; }
  int64_t runLength() const { return nest.inner.extent * nest.fold * nest.copies; }
  // The number of a tile's elements that are contiguous in memory.
  int64_t stretch() const {
    return isColumns() ? slicesPerTile * nest.fold * nest.copies : nest.inner.extent;
  }
  int64_t count() const;  // of tiles
  int64_t steps() const;  // of one tile
  int64_t elementsPerStep() const;
  int64_t heldBytes(const StagedKernel& kernel) const {
    return steps() * elementsPerStep() * kernel.heldBytes();
  }
  bool runsStartOnLines() const;
  // True if a band's slices are plain sums or maxima of one step, and only their results are
  // stored.
  bool finishesAtOnce(const StagedKernel& kernel) const;
};

// Returns nothing if the choice asks for columns and the tensors' strides do not allow them.
std::optional<CpuTiles> tilesFor(const StagedKernel& kernel, const Loops& loops,
                                 const CpuChoice& choice);

// For a pointwise kernel, makes every loop but the innermost a kept one. Nothing is reduced, so
// each run can count as a slice. Other kernels' loops are returned unchanged.
Loops withRunsAsSlices(Loops loops, const StagedKernel& kernel);

// The largest element size among the kernel's full-size tensors.
int64_t widestElementBytes(const StagedKernel& kernel);

// What operands.h expects of every plan, for a schedule that chooses only whether to stream.
Constants trafficConstants(const StagedKernel& kernel, bool streamsStores);

// True if the outputs should bypass the caches with streaming stores. They should not if the cores'
// own caches can keep them, or if the shared cache can and a later kernel reads them.
bool outputOutgrowsCaches(const StagedKernel& kernel, int64_t elements, int64_t workers,
                          const CpuDescription& cpu);

// The same for one output of `elements`.
bool outputOutgrowsCaches(const KernelTensor& output, int64_t elements, int64_t workers,
                          const CpuDescription& cpu);

// The lanes of a Value with AVX-512. Those of the other instruction sets divide it.
constexpr int64_t kMostLanes = 32;

}  // namespace nvfuser_bench::compiler
