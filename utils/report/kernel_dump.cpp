#include "utils/report/kernel_dump.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/codegen/runtime_headers.h"
#include "fusions/compiler/cuda/figures.h"
#include "fusions/compiler/ir/printer.h"
#include "fusions/compiler/pipeline/other_plans.h"
#include "fusions/compiler/pipeline/pass_dump.h"
#include "utils/operation/input_layout.h"

namespace nvfuser_bench {

using compiler::KernelPlan;

compiler::Plan planBackward(const compiler::Derivative& derivative, const compiler::Plan& forward,
                            const std::vector<compiler::Layout>& gradients,
                            const compiler::Target& target) {
  const std::vector outputs(forward.buffers.begin() + std::ssize(derivative.forward.inputs),
                            forward.buffers.end());
  return plan(compiler::lowerBackward(derivative),
              derivative.backwardInputs(forward.buffers, outputs, gradients), target);
}

compiler::Plan planCase(const Case& selected, const compiler::Target& target) {
  const Operation& operation = *selected.operation;
  std::vector<compiler::Layout> layouts;
  for (const Input& input : withGradients(operation, selected.inputs())) {
    layouts.push_back(layoutOf(input));
  }
  if (!operation.derivative) {
    return plan(compiler::lower(operation.fusion), layouts, target);
  }
  const compiler::Derivative& derivative = *operation.derivative;
  const auto gradients = layouts.begin() + std::ssize(operation.fusion.inputs);
  const compiler::Plan forward =
      plan(compiler::lower(derivative.forward), {layouts.begin(), gradients}, target);
  return planBackward(derivative, forward, {gradients, layouts.end()}, target);
}

void dumpKernels(const std::vector<PlannedFusion>& fusions, const compiler::Target& target,
                 const std::filesystem::path& directory) {
  std::error_code error;
  if (std::filesystem::create_directories(directory, error); error) {
    refuse("--dump_kernels: cannot create ", directory, ": ", error.message());
  }
  // In a folder of their own, where they cannot overwrite a checkout's.
  compiler::writeRuntimeHeaders(directory / "runtime_headers");
  const char* extension = std::holds_alternative<compiler::GpuDescription>(target) ? ".cu" : ".cpp";
  for (const PlannedFusion& fusion : fusions) {
    // Shapes can take different forms of a graph, so each has its own file. The name without a
    // shape is a copy of the last.
    const std::string stem = concat(fusion.stem, '_', join(fusion.shape, "x"));
    for (const std::string& name : {stem, fusion.stem}) {
      writeFile(directory / (name + ".ir"), print(fusion.plan.program->graph));
    }
    writeFile(directory / (stem + ".schedules"), describeDecisions(fusion.plan));
    dumpPasses(fusion.plan, directory / (stem + ".passes"));
    int number = 0;
    for (const KernelPlan& kernel : fusion.plan.generatedKernels()) {
      writeFile(directory / concat(stem, '_', number++, extension), kernel.source);
    }
  }
}

void printGpuResources(const std::vector<PlannedFusion>& fusions,
                       const compiler::GpuDescription& gpu, std::ostream& out) {
  for (const PlannedFusion& fusion : fusions) {
    if (!fusion.plan.shortfall.empty()) {
      out << fusion.title << ": " << fusion.plan.shortfall << '\n';
    }
    for (const KernelPlan& kernel : fusion.plan.generatedKernels()) {
      const compiler::Cubin cubin =
          compileCuda(kernel.source, gpu.architecture, compiler::KernelCache::standard());
      const auto blocks = [](const compiler::Launch& launch) { return launch.blocks; };
      out << fusion.title << ": " << kernel.schedule.label << "; "
          << join(kernel.schedule.launches, " + ", blocks) << " blocks of "
          << kernel.schedule.block.threads << " threads, " << cubin.registers << " registers, "
          << kernel.schedule.block.sharedBytes << " shared bytes, " << cubin.localBytes
          << " spilled bytes\n"
          << describe(figuresOf(kernel.schedule, cubin, gpu)) << std::flush;
    }
  }
}

}  // namespace nvfuser_bench
