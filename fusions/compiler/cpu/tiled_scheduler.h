#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// What the CPU scheduler decides for a product, or for attention.
struct CpuMatrixChoice {
  int64_t workers;
  int64_t rows;         // of a tile; in attention, its queries
  int64_t columns = 0;  // of a product's tile
  int64_t splits = 1;   // of the keys, in decoding

  bool operator==(const CpuMatrixChoice&) const = default;
};

std::string describe(const CpuMatrixChoice& choice);

Candidates<CpuMatrixChoice> candidates(const TiledKernel& kernel, const CpuDescription& cpu);

// Turns `choice`, which must be one of the candidates, into launches.
Schedule apply(const CpuMatrixChoice& choice, const TiledKernel& kernel, const CpuDescription& cpu);

// Whether our kernel is faster than LibTorch's for a product with nothing fused into it.
bool outrunsLibrary(DataType dtype, int64_t rows, double flops, const CpuDescription& cpu);

}  // namespace nvfuser_bench::compiler
