// How a CPU runs a scatter, and a pointwise kernel that transposes.
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/passes/special_nests.h"

namespace nvfuser_bench::compiler {

// The block of the result that a worker computes at once.
struct CpuBlockChoice {
  int64_t workers;
  int64_t rows;
  int64_t columns;
  bool streamsStores;

  bool operator==(const CpuBlockChoice&) const = default;
};

std::string describe(const CpuBlockChoice& choice);

Candidates<CpuBlockChoice> candidates(const ScatterKernel& kernel, const CpuDescription& cpu);
Candidates<CpuBlockChoice> candidates(const TransposingKernel& kernel, const CpuDescription& cpu);

Schedule apply(const CpuBlockChoice& choice, const ScatterKernel& kernel,
               const CpuDescription& cpu);
Schedule apply(const CpuBlockChoice& choice, const TransposingKernel& kernel,
               const CpuDescription& cpu);

}  // namespace nvfuser_bench::compiler
