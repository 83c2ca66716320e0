#pragma once

#include "fusions/compiler/cpu/host_compiler.h"
#include "fusions/compiler/executor/backend.h"

namespace nvfuser_bench::compiler {

// Runs kernels on LibTorch's own thread pool.
class CpuBackend : public Backend {
 public:
  CpuBackend(const CpuDescription& cpu, HostCompiler compiler);

  // This processor, with as many threads as LibTorch uses now.
  CpuBackend();

  Target target() const override { return cpu_; }
  void precompile(const KernelPlan& kernel) const override;
  LoadedKernel load(const KernelPlan& kernel) override;

  const HostCompiler& hostCompiler() const { return compiler_; }

 private:
  CpuDescription cpu_;
  HostCompiler compiler_;
};

}  // namespace nvfuser_bench::compiler
