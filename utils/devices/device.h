#pragma once

#include <memory>

#include "fusions/compiler/executor/backend.h"
#include "utils/timing/sampler.h"

namespace nvfuser_bench {

using Context = std::vector<std::pair<std::string, std::string>>;

// All that the measuring protocol does differently on a CPU and on a GPU.
class Device {
 public:
  virtual ~Device() = default;

  virtual compiler::Backend& backend() = 0;
  bool isCuda() { return backend().cudaDevice() >= 0; }

  // For the results: the device's name, and what compiles its kernels.
  virtual Context describe() = 0;

  // True after an error that makes all later work fail too.
  virtual bool isLost() { return false; }

  virtual int64_t freeBytes() = 0;
  virtual int64_t liveBytes() = 0;  // of all tensors
  virtual void releaseCachedMemory() = 0;

  // Waits until all queued work has finished.
  virtual void synchronise() {}

  // Runs `call` with every block that it allocates full of NaN. Waits until it has finished.
  virtual void runPoisoned(const Call& call) = 0;

  // Runs `call`, and waits for it.
  virtual MemoryUse memoryUse(const Call& call) = 0;
  int64_t peakBytes(const Call& call) { return memoryUse(call).allocated.value(); }

  // Tells a profiler that waits for such a signal to record `call`.
  virtual void whileCapturing(const Call& call) { call(); }

  virtual SamplingRule samplingRule() const = 0;
  virtual bool canGate(const Call& call) = 0;
  virtual Sample time(const Call& call, const Protocol& protocol) = 0;

  // Each way to copy that could be the fastest.
  virtual std::vector<Call> copies(void* to, const void* from, int64_t bytes) = 0;

  // Does arithmetic at the type's peak rate, and returns its flops. Null where the matrix library
  // comes near that rate by itself.
  virtual std::function<double()> peakArithmetic(DataType /*dtype*/) { return nullptr; }
};

// Bytes of all ones are NaN in every floating-point type.
constexpr int kPoisonByte = 0xff;

std::unique_ptr<Device> makeCpuDevice();
std::unique_ptr<Device> makeCudaDevice(int index, bool withLineInfo = false);

struct UsableGpus {
  int count = 0;
  std::string whyNone{};
};
UsableGpus findUsableGpus();

}  // namespace nvfuser_bench
