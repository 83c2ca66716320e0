// Writes the source of a matrix product's or an attention's kernel.
#pragma once

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/codegen/spelling.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

std::string kernelName(const Program& program, const TiledKernel& kernel);

std::string kernelSource(const Program& program, const TiledKernel& kernel,
                         const Schedule& schedule, Language language);

}  // namespace nvfuser_bench::compiler
