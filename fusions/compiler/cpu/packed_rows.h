#pragma once

#include "fusions/compiler/cpu/choice.h"

namespace nvfuser_bench::compiler {

// True if the rows lie end to end, and a vector holds a whole number of them.
bool canPackRows(const StagedKernel& kernel, const Loops& loops);

Schedule schedulePackedRows(const StagedKernel& kernel, const CpuTiles& tiles);

}  // namespace nvfuser_bench::compiler
