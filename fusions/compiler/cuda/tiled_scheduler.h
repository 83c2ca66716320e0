#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// What the CUDA scheduler decides for attention.
struct GpuAttentionChoice {
  int rowTiles;      // each warp keeps this many tiles of 16 rows
  int streamedRows;  // the rows of the other matrix that one step multiplies them with
  // These two are for decoding.
  int sets = 0;        // of tiles of k and v, which are copied ahead
  int64_t splits = 1;  // of the keys

  bool operator==(const GpuAttentionChoice&) const = default;
};

std::string describe(const GpuAttentionChoice& choice);

// Declines plain products, which go to cuBLAS, and attention that tensor cores cannot run.
Candidates<GpuAttentionChoice> candidates(const TiledKernel& kernel, const GpuDescription& gpu);

// `choice` is one of the candidates.
Schedule apply(const GpuAttentionChoice& choice, const TiledKernel& kernel,
               const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
