// Writes a product's or an attention's kernel: the pointwise functions that its runtime header
// calls on each tile, one line per node.
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/codegen/spelling.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

std::string kernelName(const Program& program, const TiledKernel& kernel);

std::string kernelSource(const Program& program, const TiledKernel& kernel,
                         const Schedule& schedule, Language language);

}  // namespace nvfuser_bench::compiler
