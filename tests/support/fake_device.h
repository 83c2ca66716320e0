#pragma once

#include "fusions/compiler/executor/cpu_backend.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

// Copies 1e9 bytes and does 1e11 flops a second, or twice that in bf16. Any matrix product takes a
// whole second.
class FakeDevice : public Device {
 public:
  compiler::Backend& backend() override { return backend_; }
  Context describe() override { return {}; }
  bool isLost() override { return lost; }
  int64_t freeBytes() override { return 0; }
  int64_t liveBytes() override { return 0; }
  void releaseCachedMemory() override {}
  void runPoisoned(const Call& call) override { call(); }
  MemoryUse memoryUse(const Call& call) override {
    call();
    return {0};
  }
  SamplingRule samplingRule() const override { return SamplingRule::exactly(1); }
  bool canGate(const Call& /*call*/) override { return false; }

  Sample time(const Call& call, const Protocol& /*protocol*/) override {
    seconds_ = 1;
    call();
    return {seconds_};
  }

  Sample watch(const Protocol& /*protocol*/, const std::function<Sample()>& takeSample) override {
    return takeSample();
  }

  std::vector<Call> copies(void* /*to*/, const void* /*from*/, int64_t bytes) override {
    return {[=, this] { seconds_ = static_cast<double>(bytes) / 1e9; }};
  }

  std::function<double()> peakArithmetic(DataType dtype) override {
    return [=, this] { return (dtype == DataType::BFloat16 ? 2e11 : 1e11) * seconds_; };
  }

  bool lost = false;

 private:
  compiler::CpuBackend backend_;
  double seconds_ = 0;
};

}  // namespace nvfuser_bench
