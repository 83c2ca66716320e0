// Schedules attention for Hopper's warpgroup products (wgmma) and copy engine (TMA).
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

struct WarpgroupChoice {
  int consumers;           // the warpgroups that each keep 64 rows
  int streamedRows;        // that pass by them in one step
  bool takesTurns = true;  // the consumers start their products in turn
  bool stays = true;       // one block on each multiprocessor takes many tiles

  bool operator==(const WarpgroupChoice&) const = default;
};

std::string describe(const WarpgroupChoice& choice);

// For a kernel that tensor cores can run at all.
Candidates<WarpgroupChoice> warpgroupCandidates(const TiledKernel& kernel,
                                                const GpuDescription& gpu);

Schedule apply(const WarpgroupChoice& choice, const TiledKernel& kernel, const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
