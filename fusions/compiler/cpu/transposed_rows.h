// The schedule for short rows, of which each gets a lane.
#pragma once

#include "fusions/compiler/cpu/choice.h"

namespace nvfuser_bench::compiler {

// withRunsAsSlices(), but a pointwise kernel's rows may lie along the shorter of its two innermost
// loops, as those of a transposed output do.
Loops withShortestRows(const Loops& loops, const StagedKernel& kernel);

// True if a slice is one short run, which is contiguous in a large tensor, and enough of them lie
// in a loop.
bool canTransposeRows(const StagedKernel& kernel, const Loops& loops);

// True if that is likely to be faster than sweeping along each row.
bool repaysTransposing(const StagedKernel& kernel, int64_t length, const CpuDescription& cpu);

Schedule scheduleTransposedRows(const StagedKernel& kernel, const CpuTiles& tiles);

}  // namespace nvfuser_bench::compiler
