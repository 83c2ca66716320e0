#pragma once

#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/passes/schedule.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// Declines a product that the library does better, or whose axes do not group into matrices.
std::optional<Schedule> schedule(const TiledKernel& kernel, const CpuDescription& cpu);

}  // namespace nvfuser_bench::compiler
