#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/choice.h"
#include "fusions/compiler/cuda/description.h"

namespace nvfuser_bench::compiler {

// Best first. The list is empty only if the kernel's partial sums or kept values do not fit on
// chip.
Candidates<GpuChoice> candidates(const StagedKernel& kernel, const Loops& loops,
                                 const GpuDescription& gpu);

// `choice` is one of the candidates.
Schedule apply(const GpuChoice& choice, const StagedKernel& kernel, const Loops& loops,
               const GpuDescription& gpu);

// True if an offset into a tensor, or another count that the kernel forms, needs 64 bits.
bool needsWideIndex(const LoopNest& nest, size_t tensors, int64_t largestCount);

runtime::Divisor divisorFor(int64_t divisor);

}  // namespace nvfuser_bench::compiler
