#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

// For a pointwise kernel that should run in slices, the axes that vary within a slice.
std::optional<Axes> axesOfPointwiseSlices(const Program& program, const StagedKernel& kernel,
                                          const Loops& loops, const Extents& extents);

}  // namespace nvfuser_bench::compiler
