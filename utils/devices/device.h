#pragma once

#include <memory>

#include "fusions/compiler/executor/backend.h"
#include "utils/timing/sampler.h"

namespace nvfuser_bench {

// Keys and values that describe a run. They go into the `context` of its results.
using Context = std::vector<std::pair<std::string, std::string>>;

// Everything that checking and timing do differently on a CPU and on a GPU.
class Device {
 public:
  virtual ~Device() = default;

  virtual compiler::Backend& backend() = 0;
  bool isCuda() { return backend().cudaDevice() >= 0; }

  // Returns the device's name and its kernels' compiler, for the results.
  virtual Context describe() = 0;

  // Returns true after an error that makes all later work fail too, such as an illegal access on a
  // GPU.
  virtual bool isLost() { return false; }

  virtual int64_t freeBytes() = 0;
  virtual int64_t liveBytes() = 0;  // The bytes that all tensors now hold.
  virtual void releaseCachedMemory() = 0;

  // Waits until all queued work has finished.
  virtual void synchronise() {}

  // Runs `call`, and waits for it. Every block that it allocates is first filled with NaN, so that
  // an element that it never writes fails the check.
  virtual void runPoisoned(const Call& call) = 0;

  // Runs `call`, and waits for it.
  virtual MemoryUse memoryUse(const Call& call) = 0;
  int64_t peakBytes(const Call& call) { return memoryUse(call).allocated.value(); }

  // Runs `call` between cudaProfilerStart and cudaProfilerStop, on a device that has them.
  virtual void whileCapturing(const Call& call) { call(); }

  virtual SamplingRule samplingRule() const = 0;
  // Returns whether `call` can be queued behind a gate kernel. utils/timing/event_timer.h explains
  // the gate.
  virtual bool canGate(const Call& call) = 0;
  // Sets whether a GPU's time covers all its streams. Code that is not ours may use any of them.
  virtual void timeAllStreams(bool /*covers*/) {}
  virtual Sample time(const Call& call, const Protocol& protocol) = 0;
  // Takes a sample, and notes in it whether other work on the machine got in its way.
  virtual Sample watch(const Protocol& protocol, const std::function<Sample()>& takeSample) = 0;

  // Returns each way to copy that might be the fastest. The roofline tries them all.
  virtual std::vector<Call> copies(void* to, const void* from, int64_t bytes) = 0;

  // Returns a function that does arithmetic at the type's peak rate and returns its count of flops.
  // Returns null if the matrix library already comes near that rate.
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
