#include "utils/cases/kernel_dump.h"

#include "fusions/compiler/codegen/runtime_headers.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "fusions/compiler/ir/printer.h"
#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/errors.h"
#include "utils/cases/input_layout.h"

namespace nvfuser_bench {

using compiler::KernelPlan;

namespace {

std::vector<Case> withFusedRow(std::vector<Case> cases) {
  std::erase_if(cases, [](const Case& each) { return each.rows[0].kind != Row::Kind::Fused; });
  if (cases.empty()) {
    refuse("--dump_kernels: no NvFuserScheduler row is selected");
  }
  return cases;
}

}  // namespace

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
  const auto inputs = std::ssize(operation.fusion.inputs);
  const compiler::Plan forward = plan(compiler::lower(derivative.forward),
                                      {layouts.begin(), layouts.begin() + inputs}, target);
  const std::vector outputs(forward.buffers.begin() + inputs, forward.buffers.end());
  return plan(compiler::lower(derivative.backward), operation.backwardInputs(layouts, outputs),
              target);
}

void dumpKernels(const std::vector<Case>& cases, const compiler::Target& target,
                 const std::filesystem::path& directory) {
  const std::vector<Case> fused = withFusedRow(cases);
  std::error_code error;
  if (std::filesystem::create_directories(directory, error); error) {
    refuse("--dump_kernels: cannot create ", directory, ": ", error.message());
  }
  // In a folder of their own, where they cannot overwrite a checkout's.
  compiler::writeRuntimeHeaders(directory / "runtime_headers");
  const char* extension = std::holds_alternative<compiler::GpuDescription>(target) ? ".cu" : ".cpp";
  for (const Case& selected : fused) {
    const std::string name = selected.definition->name();
    writeFile(directory / (name + ".ir"),
              print(compiler::lower(selected.operation->timedGraph()).back()->graph));
    int number = 0;
    for (const KernelPlan& kernel : planCase(selected, target).generatedKernels()) {
      const std::string file =
          concat(name, '_', join(selected.shape, "x"), '_', number++, extension);
      writeFile(directory / file, kernel.source);
    }
  }
}

void printGpuResources(const std::vector<Case>& cases, const compiler::GpuDescription& gpu,
                       std::ostream& out) {
  for (const Case& selected : withFusedRow(cases)) {
    for (const KernelPlan& kernel : planCase(selected, gpu).generatedKernels()) {
      const compiler::Cubin cubin =
          compileCuda(kernel.source, gpu.architecture, compiler::KernelCache::standard());
      const auto blocks = [](const compiler::Launch& launch) { return launch.blocks; };
      out << selected.rows[0].name << ": " << kernel.schedule.label << "; "
          << join(kernel.schedule.launches, " + ", blocks) << " blocks of "
          << kernel.schedule.block.threads << " threads, " << cubin.registers << " registers, "
          << kernel.schedule.block.sharedBytes << " shared bytes, " << cubin.localBytes
          << " spilled bytes\n"
          << std::flush;
    }
  }
}

}  // namespace nvfuser_bench
