#pragma once

#include "fusions/compiler/cpu/choice.h"
#include "fusions/compiler/cpu/description.h"

namespace nvfuser_bench::compiler {

// There are none only for a kernel whose partial sums or kept values would not pay.
Candidates<CpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const CpuDescription& cpu);

// `choice` is one of the candidates.
Schedule apply(const CpuChoice& choice, const StagedKernel& kernel, const Loops& loops,
               const CpuDescription& cpu);

}  // namespace nvfuser_bench::compiler
