// The passes in order: lower() once for a graph, then plan() for each set of input layouts.
#pragma once

#include <variant>

#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/schedule.h"
#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

using Target = std::variant<CpuDescription, GpuDescription>;

struct KernelPlan {
  std::string name;
  std::string source;
  Schedule schedule;
  std::vector<BufferId> buffers;  // behind each of the kernel's tensors
  Sizes counts;
  // Such a product has no source. Its buffers are the two matrices, perhaps a bias, and the result.
  std::optional<ProductAxes> libraryProduct;
};

// Ways to compute one graph, the best first. Schedules may decline all but the last.
using Programs = std::vector<std::shared_ptr<const Program>>;

struct Plan {
  std::shared_ptr<const Program> program;
  std::vector<Layout> buffers;
  std::vector<KernelPlan> kernels;
  bool isTuned = false;

  std::string label() const;
  std::vector<KernelPlan> generatedKernels() const;
};

Programs lower(const Graph& graph);

// A pure function, so any device can be planned for on any machine.
Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target);

}  // namespace nvfuser_bench::compiler
