// The passes in order: lower() once for a graph, then plan() for each set of input layouts.
#pragma once

#include <variant>

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/passes/chunks.h"
#include "fusions/compiler/passes/differentiate.h"
#include "fusions/compiler/passes/tiled.h"
#include "fusions/compiler/pipeline/tuning.h"

namespace nvfuser_bench::compiler {

using Target = std::variant<CpuDescription, GpuDescription>;

// The schedules that were offered for a kernel, the one that was taken, and why others were ruled
// out.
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
  size_t segment = 0;
  int64_t chunkLength = 0;  // 0 unless the kernel runs in chunks
  std::string name;
  std::string source;
  Schedule schedule;
  Decision decision;
  std::vector<BufferId> buffers;  // the buffer of each of the kernel's tensors
  Sizes counts;  // the value of each Count node, then what describes its lookups or its band
  // Set for a product that is left to cuBLAS or ATen. It has no source, and its buffers are the two
  // matrices, perhaps a bias, and the result.
  std::optional<ProductAxes> libraryProduct;
  // Set for the sort of a scatter's indices, which has no source either. Its buffers are those of
  // the Buckets, in their order.
  std::optional<Buckets> librarySort;
  // What the stages and loops passes made of a kernel that is not tiled, for --dump_kernels.
  StagedKernel staged;
  Loops loops;

  bool isLibraryCall() const { return libraryProduct || librarySort; }
};

// The forms of one graph: different ways to cut it into kernels, the most fused first. A scheduler
// may decline any but the last.
using Programs = std::vector<std::shared_ptr<const Program>>;

// All that is needed to run a graph on inputs of given layouts on one device.
struct Plan {
  std::shared_ptr<const Program> program;
  std::vector<Layout> buffers;
  std::vector<KernelPlan> kernels;
  size_t form = 0;
  std::optional<Chunks> chunks{};
  std::vector<std::string> declined{};  // the earlier forms, and why
  std::string shortfall{};  // for the label: why attention is not tiled, or a product not chunked
  std::optional<Tuning> tuning{};

  // True for the kernels of a last chunk that is shorter than the others.
  bool isLastChunk(const KernelPlan& kernel) const {
    return chunks && kernel.chunkLength > 0 && kernel.chunkLength < chunks->length;
  }

  Selection selection() const;
  std::string label() const;
  std::vector<KernelPlan> generatedKernels() const;
};

// Runs the passes that need neither sizes nor a device.
Programs lower(const Graph& graph);

// Lowers the backward graph, and records the forward graph in the programs' history.
Programs lowerBackward(const Derivative& derivative);

// Runs the other passes, and takes each scheduler's first choice. It touches no device, so any
// machine can plan for any target.
Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target);

// The same with the choices of `selection`. Returns nothing if a scheduler declines them.
std::optional<Plan> plan(const Programs& programs, const std::vector<Layout>& inputs,
                         const Target& target, const Selection& selection);

}  // namespace nvfuser_bench::compiler
