#pragma once

#include <memory>
#include <mutex>

#include "base/files.h"
#include "fusions/compiler/executor/backend.h"
#include "fusions/compiler/executor/cuda_module.h"

namespace nvfuser_bench::compiler {

// Must outlive the executors that use it.
class CudaBackend : public Backend {
 public:
  // Kernels with line information are not cached, and their source is on disk while this lives.
  explicit CudaBackend(int device, bool withLineInfo = false);

  Target target() const override { return gpu_; }
  void precompile(const KernelPlan& kernel) const override;
  bool spills(const KernelPlan& kernel) const override;
  LoadedKernel load(const KernelPlan& kernel) override;
  int cudaDevice() const override { return device_; }

  // Compiles `source` for this GPU, and loads its kernel `name` once.
  const CudaFunction& function(const std::string& source, const std::string& name);

 private:
  void measureClusterCoverage();

  int device_;
  GpuDescription gpu_{};
  std::optional<TemporaryDirectory> sources_;
  std::mutex mutex_;  // autograd has a thread of its own for each GPU
  std::map<std::string, std::unique_ptr<CudaFunction>> functions_;
};

}  // namespace nvfuser_bench::compiler
