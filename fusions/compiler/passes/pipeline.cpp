#include "fusions/compiler/passes/pipeline.h"

#include "fusions/compiler/codegen/kernel_source.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cuda/scheduler.h"
#include "fusions/compiler/ir/verifier.h"
#include "fusions/compiler/passes/contract.h"
#include "fusions/compiler/passes/partial_sums.h"
#include "fusions/compiler/passes/segment.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/errors.h"

namespace nvfuser_bench::compiler {

namespace {

std::optional<KernelPlan> planKernel(const Program& program, const Segment& segment,
                                     Extents& extents, const Target& target,
                                     std::vector<Layout>& buffers) {
  StagedKernel kernel;
  std::optional<Schedule> chosen;
  for (const bool keepsValues : {true, false}) {
    kernel = assignStages(program, segment, keepsValues);
    const Loops loops = buildLoops(program, kernel, extents, buffers);
    chosen =
        std::visit([&](const auto& device) { return schedule(kernel, loops, device); }, target);
    if (kernel.kept.empty() || (chosen && chosen->holdsSlice)) {
      break;
    }
  }
  if (!chosen) {
    return std::nullopt;
  }
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.partialSums) {
      if (!extents.setParts(program.buffers[tensor.buffer].axes[0], chosen->parts)) {
        return std::nullopt;
      }
      buffers[tensor.buffer].sizes[0] = chosen->parts;
    }
  }

  KernelPlan result;
  result.schedule = *chosen;
  result.name = kernelName(program, kernel, result.schedule);
  const Language language =
      std::holds_alternative<GpuDescription>(target) ? Language::Cuda : Language::Cpu;
  result.source = kernelSource(program, kernel, result.schedule, language);
  for (const KernelTensor& tensor : kernel.tensors) {
    result.buffers.push_back(tensor.buffer);
  }
  for (const NodeId count : kernel.counts) {
    result.counts.push_back(extents.count(program.graph[count].over));
  }
  return result;
}

std::optional<Plan> planProgram(const std::shared_ptr<const Program>& program,
                                const std::vector<Layout>& inputs, const Target& target) {
  Extents extents(program->graph, mapped(inputs, [](const Layout& input) { return input.sizes; }));

  Plan result{program, inputs, {}};
  result.buffers.resize(program->buffers.size());
  for (const Segment& segment : program->segments) {
    auto kernel = planKernel(*program, segment, extents, target, result.buffers);
    if (!kernel) {
      return std::nullopt;
    }
    result.kernels.push_back(std::move(*kernel));
  }
  return result;
}

}  // namespace

std::string Plan::label() const {
  return join(kernels, " + ", [](const KernelPlan& kernel) { return kernel.schedule.label; });
}

Programs lower(const Graph& graph) {
  if (graph.results().empty()) {
    refuse("the fusion has no output");
  }
  verify(graph);
  const Graph simplified = simplify(contract(simplify(graph)));
  Programs programs;
  for (const auto& form : {withPartialSums(simplified), std::optional(simplified)}) {
    if (form) {
      verify(*form);
      programs.push_back(std::make_shared<Program>(segment(*form)));
    }
  }
  return programs;
}

Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target) {
  for (const auto& program : programs) {
    if (std::optional<Plan> result = planProgram(program, inputs, target)) {
      return std::move(*result);
    }
  }
  throw std::logic_error("internal error: every schedule declined");
}

}  // namespace nvfuser_bench::compiler
