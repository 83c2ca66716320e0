#pragma once

#include "fusions/compiler/cpu/host_compiler.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "utils/timing/clock.h"
#include "utils/timing/sample.h"

namespace nvfuser_bench {

// Times the compilation of kernels, bypassing the kernel cache. One-time costs, such as loading the
// compiler, are left out.
class CompileTimer {
 public:
  Sample time(const compiler::KernelPlan& kernel, const compiler::Target& target);

 private:
  void compileAnew(const compiler::KernelPlan& kernel, const compiler::Target& target);

  TemporaryDirectory folder_;
  compiler::KernelCache cache_{folder_.path()};
  compiler::HostCompiler host_{compiler::HostCompiler::nativeFlags(), cache_};
  // The kinds of target that have had their untimed first compilation.
  std::vector<size_t> warmKinds_;
  int compilations_ = 0;
  Clock clock_;
};

}  // namespace nvfuser_bench
