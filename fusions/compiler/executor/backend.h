#pragma once

#include <functional>

#include "fusions/compiler/executor/argument_words.h"
#include "fusions/compiler/pipeline/tuner.h"

namespace nvfuser_bench::compiler {

struct LoadedKernel {
  // `follows` is true if the work queued just before is a launch of the same fusion. A GPU may then
  // start this launch early.
  std::function<void(ArgumentWords& arguments, int64_t blocks, bool follows)> launch;
  int64_t workspaceBytes;
};

// Compiles and launches kernels for one device.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Target target() const = 0;
  // Fills the kernel cache, so that load() need not wait. Threads may call it at once.
  virtual void precompile(const KernelPlan& kernel) const = 0;
  // True if a GPU kernel runs out of registers. Threads may call it at once.
  virtual bool spills(const KernelPlan& /*kernel*/) const { return false; }
  virtual LoadedKernel load(const KernelPlan& kernel) = 0;

  // The CUDA device whose memory the kernels use, or -1 for host memory.
  virtual int cudaDevice() const { return -1; }

  // If this is set, executors time every candidate schedule and take the fastest.
  std::unique_ptr<Tuner> tuner;
};

}  // namespace nvfuser_bench::compiler
