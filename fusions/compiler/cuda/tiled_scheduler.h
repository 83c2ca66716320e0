#pragma once

#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/schedule.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// Declines every plain product, which cuBLAS does better, and attention that tensor cores cannot
// do.
std::optional<Schedule> schedule(const TiledKernel& kernel, const GpuDescription& gpu);

}  // namespace nvfuser_bench::compiler
