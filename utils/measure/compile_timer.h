#pragma once

#include "fusions/compiler/cpu/host_compiler.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "utils/timing/clock.h"
#include "utils/timing/sample.h"

namespace nvfuser_bench {

// Times the compilation of kernels that no cache has. What a process or a cache pays only once,
// such as loading the compiler, stays out.
class CompileTimer {
 public:
  Sample time(const compiler::KernelPlan& kernel, const compiler::Target& target);

 private:
  void compileAnew(const compiler::KernelPlan& kernel, const compiler::Target& target);

  TemporaryDirectory folder_;
  compiler::KernelCache cache_{folder_.path()};
  compiler::HostCompiler host_{compiler::HostCompiler::nativeFlags(), cache_};
  std::vector<size_t> warmKinds_;  // of target
  int compilations_ = 0;
  Clock clock_;
};

}  // namespace nvfuser_bench
