// What the CPU scheduler decides for a kernel over slices. All else follows from it and the sizes.
#pragma once

#include "fusions/compiler/codegen/schedule.h"

namespace nvfuser_bench::compiler {

// Where later sweeps find what the first one read.
enum class Holding {
  No,       // in memory
  InPlace,  // in the cache, at its own addresses
  Copied,   // in the cache, in a dense buffer
};

struct CpuChoice {
  TileKind tile = TileKind::Rows;
  bool folds = false;         // columns: a slice's innermost run counts as adjacent columns
  int64_t copies = 1;         // columns: so many short runs are joined into one
  int64_t slicesPerTile = 1;  // columns: the band's width
  int64_t stepLength = 1;     // elements of a row, or runs of a band
  int64_t workers = 1;
  int64_t splits = 1;
  Holding holding = Holding::No;
  bool pipelined = false;  // three stages run at once, each on a tile of its own
  bool streamsStores = false;
  int64_t prefetchBytes = 0;      // ahead of the sweep, into the second-level cache
  int64_t nearPrefetchBytes = 0;  // and on into the first

  bool operator==(const CpuChoice&) const = default;
};

std::string describe(const CpuChoice& choice);

// A choice, together with the loops that it applies to.
struct CpuTiles : CpuChoice {
  LoopNest nest{};

  bool isColumns() const { return tile == TileKind::Columns; }
  int64_t runLength() const { return nest.inner.extent * nest.fold * nest.copies; }
  // The elements of a tile that lie side by side.
  int64_t stretch() const {
    return isColumns() ? slicesPerTile * nest.fold * nest.copies : nest.inner.extent;
  }
  int64_t count() const;
  int64_t steps() const;  // of one tile
  int64_t elementsPerStep() const;
  int64_t heldBytes(const StagedKernel& kernel) const {
    return steps() * elementsPerStep() * kernel.heldBytes();
  }
  bool runsStartOnLines() const;
};

// Nothing where the choice asks for columns, and the tensors' strides do not allow them.
std::optional<CpuTiles> tilesFor(const StagedKernel& kernel, const Loops& loops,
                                 const CpuChoice& choice);

// Any loop of a pointwise kernel may count as kept.
Loops withRunsAsSlices(Loops loops, const StagedKernel& kernel);

// Of the widest tensor that is streamed.
int64_t widestElementBytes(const StagedKernel& kernel);

// Lanes of the widest Value. Multiples of it suit every instruction set.
constexpr int64_t kMostLanes = 32;

}  // namespace nvfuser_bench::compiler
