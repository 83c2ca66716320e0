#pragma once

#include "fusions/compiler/cpu/choice.h"
#include "fusions/compiler/cpu/description.h"

namespace nvfuser_bench::compiler {

// The choices for a kernel, best first. The list is empty only if the kernel's partial sums or kept
// values would not pay.
Candidates<CpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const CpuDescription& cpu);

// Turns `choice`, which must be one of the candidates, into launches.
Schedule apply(const CpuChoice& choice, const StagedKernel& kernel, const Loops& loops,
               const CpuDescription& cpu);

}  // namespace nvfuser_bench::compiler
