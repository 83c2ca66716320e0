// Writes the source of a pointwise or reduction kernel.
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/codegen/spelling.h"

namespace nvfuser_bench::compiler {

// The entry point's name, as profilers show it.
std::string kernelName(const Program& program, const StagedKernel& kernel,
                       const Schedule& schedule);

std::string kernelSource(const Program& program, const StagedKernel& kernel,
                         const Schedule& schedule, Language language);

}  // namespace nvfuser_bench::compiler
