#pragma once

#include <variant>

#include "fusions/compiler/cuda/warpgroup_scheduler.h"

namespace nvfuser_bench::compiler {

// The tiles of attention where each warp multiplies on its own, with mma.sync.
struct WarpChoice {
  int rowTiles;      // of 16 rows, that each warp keeps
  int streamedRows;  // that pass by them in one step

  bool operator==(const WarpChoice&) const = default;
};

// What the CUDA scheduler decides for attention.
using GpuAttentionChoice = std::variant<WarpgroupChoice, WarpChoice>;

std::string describe(const GpuAttentionChoice& choice);

// Declines every plain product, which cuBLAS does better, and attention that tensor cores cannot
// do.
Candidates<GpuAttentionChoice> candidates(const TiledKernel& kernel, const GpuDescription& gpu);

// `choice` is one of the candidates.
Schedule apply(const GpuAttentionChoice& choice, const TiledKernel& kernel,
               const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
