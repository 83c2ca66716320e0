// The passes in order: lower() once for a graph, then plan() for each set of input layouts.
#pragma once

#include <variant>

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/differentiate.h"
#include "fusions/compiler/passes/tiled.h"
#include "fusions/compiler/pipeline/tuning.h"

namespace nvfuser_bench::compiler {

using Target = std::variant<CpuDescription, GpuDescription>;

// A kernel's candidates, in words.
struct Decision {
  std::vector<std::string> candidates;
  size_t chosen = 0;
  std::vector<std::string> declined;
};

// Names one plan: an index into the programs, and one into each kernel's candidates. Kernels past
// the end of `choices` take their first.
struct Selection {
  size_t form = 0;
  std::vector<size_t> choices{};

  bool operator==(const Selection&) const = default;
};

struct KernelPlan {
  std::string name;
  std::string source;
  Schedule schedule;
  Decision decision;
  std::vector<BufferId> buffers;  // behind each of the kernel's tensors
  Sizes counts;
  // Such a product has no source. Its buffers are the two matrices, perhaps a bias, and the result.
  std::optional<ProductAxes> libraryProduct;
  // What the stages and loops passes made of a kernel that is not tiled, for --dump_kernels.
  StagedKernel staged;
  Loops loops;
};

// Ways to compute one graph, the best first. Schedules may decline all but the last.
using Programs = std::vector<std::shared_ptr<const Program>>;

struct Plan {
  std::shared_ptr<const Program> program;
  std::vector<Layout> buffers;
  std::vector<KernelPlan> kernels;
  size_t form = 0;
  std::vector<std::string> declined{};  // the earlier forms, and why
  std::string shortfall{};              // for the label: why attention is not tiled
  std::optional<Tuning> tuning{};

  Selection selection() const;
  std::string label() const;
  std::vector<KernelPlan> generatedKernels() const;
};

Programs lower(const Graph& graph);

// Lowers the backward graph, and records the forward graph in the programs' history.
Programs lowerBackward(const Derivative& derivative);

// A pure function, so any device can be planned for on any machine.
Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target);

// The same with other choices than the rules'. Nothing where a schedule declines them.
std::optional<Plan> plan(const Programs& programs, const std::vector<Layout>& inputs,
                         const Target& target, const Selection& selection);

}  // namespace nvfuser_bench::compiler
