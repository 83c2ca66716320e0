#pragma once

#include "fusions/compiler/cpu/host_compiler.h"
#include "fusions/compiler/executor/backend.h"
#include "tests/emulator/grid.h"

namespace nvfuser_bench::emulator {

struct Traffic {
  int64_t bytesRead = 0;
  int64_t bytesWritten = 0;
  int narrowestAccess = 0;
};

// Runs the CUDA source and launch plan for a described GPU on host memory, under ASan and UBSan.
// It also has NVRTC compile each kernel for that GPU, and refuses one that spills.
class EmulatedBackend : public compiler::Backend {
 public:
  explicit EmulatedBackend(compiler::GpuDescription description);

  compiler::Target target() const override { return gpu; }
  void precompile(const compiler::KernelPlan& kernel) const override;
  compiler::LoadedKernel load(const compiler::KernelPlan& kernel) override;

  using Kernel = void(const void* arguments);
  Kernel* compile(const std::string& source, const std::string& name) const;

  compiler::GpuDescription gpu;
  bool refusesSpills = true;

  void setOrder(Order order) { order_ = order; }

  // Counts the accesses to a range of memory since startCounting().
  void startCounting() { accesses_.emplace(); }
  Traffic trafficIn(const void* begin, size_t bytes) const;
  void stopCounting() { accesses_.reset(); }

 private:
  compiler::HostCompiler compiler_;
  Order order_ = Order::Forward;
  std::optional<std::vector<Access>> accesses_;
};

// For any generated code in a sanitised test program.
std::vector<std::string> sanitiserFlags(const std::string& optimisation);

}  // namespace nvfuser_bench::emulator
