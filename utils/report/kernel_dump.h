#pragma once

#include <filesystem>
#include <ostream>

#include "fusions/compiler/pipeline/pipeline.h"
#include "utils/cases/case.h"

namespace nvfuser_bench {

// Returns the plan of the case's fused row on `target`, without allocating any tensor.
compiler::Plan planCase(const Case& selected, const compiler::Target& target);

// Returns the plan of the backward graph, for incoming gradients with the given layouts.
compiler::Plan planBackward(const compiler::Derivative& derivative, const compiler::Plan& forward,
                            const std::vector<compiler::Layout>& gradients,
                            const compiler::Target& target);

struct PlannedFusion {
  std::string title;
  std::string stem;  // The start of its files' names.
  Shape shape;
  compiler::Plan plan;
};

// Writes the IR of each fusion, its schedules, its kernels' source and their headers.
void dumpKernels(const std::vector<PlannedFusion>& fusions, const compiler::Target& target,
                 const std::filesystem::path& directory);

// Compiles the same kernels for `gpu`, and prints the resources and the counted figures of each.
// It also says which graphs missed a fast schedule.
void printGpuResources(const std::vector<PlannedFusion>& fusions,
                       const compiler::GpuDescription& gpu, std::ostream& out);

}  // namespace nvfuser_bench
