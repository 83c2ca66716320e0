#pragma once

#include "fusions/compiler/passes/schedule.h"

namespace nvfuser_bench::compiler {

// Nothing unless the rows lie end to end, and a vector holds a whole number of them.
std::optional<Schedule> schedulePackedRows(const StagedKernel& kernel, const Loops& loops,
                                           int64_t workers, bool streamsStores);

}  // namespace nvfuser_bench::compiler
