#include "utils/measure/compile_timer.h"

#include "base/text.h"
#include "fusions/compiler/codegen/anonymous_source.h"
#include "fusions/compiler/cuda/nvrtc.h"

namespace nvfuser_bench {

void CompileTimer::compileAnew(const compiler::KernelPlan& kernel, const compiler::Target& target) {
  const std::string unique = concat("// ", ++compilations_, '\n');
  if (const auto* gpu = std::get_if<compiler::GpuDescription>(&target)) {
    compileCuda(kernel.source + unique, gpu->architecture, cache_);
  } else {
    host_.compile(compiler::anonymousSource(kernel.source, kernel.name) + unique);
  }
}

Sample CompileTimer::time(const compiler::KernelPlan& kernel, const compiler::Target& target) {
  if (!contains(warmKinds_, target.index())) {
    compileAnew(kernel, target);
    warmKinds_.push_back(target.index());
  }
  const double start = clock_.now();
  compileAnew(kernel, target);
  const double seconds = clock_.now() - start;
  return {.seconds = seconds, .hostSeconds = seconds};
}

}  // namespace nvfuser_bench
