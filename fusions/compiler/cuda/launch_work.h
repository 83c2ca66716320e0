#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/mapping.h"

namespace nvfuser_bench::compiler {

// Fills in the `work` of a schedule and of each of its launches.
void countWork(const StagedKernel& kernel, const Mapping& map, Schedule& schedule);

}  // namespace nvfuser_bench::compiler
