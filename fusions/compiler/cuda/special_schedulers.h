// How a GPU runs a scatter, and a pointwise kernel that transposes.
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/special_nests.h"

namespace nvfuser_bench::compiler {

struct GpuScatterChoice {
  int64_t termsInFlight;  // of one thread
};

struct GpuTransposingChoice {
  int64_t side;  // of a square tile
};

std::string describe(const GpuScatterChoice& choice);
std::string describe(const GpuTransposingChoice& choice);

Candidates<GpuScatterChoice> candidates(const ScatterKernel& kernel, const GpuDescription& gpu);
Candidates<GpuTransposingChoice> candidates(const TransposingKernel& kernel,
                                            const GpuDescription& gpu);

Schedule apply(const GpuScatterChoice& choice, const ScatterKernel& kernel,
               const GpuDescription& gpu);
Schedule apply(const GpuTransposingChoice& choice, const TransposingKernel& kernel,
               const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
