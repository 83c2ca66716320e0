#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// What the CUDA scheduler decides for attention.
struct GpuAttentionChoice {
  int rowTiles;      // of 16 rows, that each warp keeps
  int streamedRows;  // that pass by them in one step

  bool operator==(const GpuAttentionChoice&) const = default;
};

std::string describe(const GpuAttentionChoice& choice);

// Declines every plain product, which cuBLAS does better, and attention that tensor cores cannot
// do.
Candidates<GpuAttentionChoice> candidates(const TiledKernel& kernel, const GpuDescription& gpu);

// `choice` is one of the candidates.
Schedule apply(const GpuAttentionChoice& choice, const TiledKernel& kernel,
               const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
