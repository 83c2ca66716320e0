#include "utils/timing/roofline.h"

#include <gtest/gtest.h>

#include "fusions/compiler/cpu/backend.h"

namespace nvfuser_bench {
namespace {

// Copies 1e9 bytes and does 1e11 flops a second. Any matrix product takes a whole second.
class FakeDevice final : public Device {
 public:
  compiler::Backend& backend() override { return backend_; }
  Context describe() override { return {}; }
  int64_t freeBytes() override { return 0; }
  void releaseCachedMemory() override {}
  void runPoisoned(const Call& call) override { call(); }
  int64_t peakBytes(const Call& /*call*/) override { return 0; }
  SamplingRule samplingRule() const override { return SamplingRule::exactly(1); }
  bool canGate(const Call& /*call*/) override { return false; }

  Sample time(const Call& call, const Protocol& /*protocol*/) override {
    seconds_ = 1;
    call();
    return {seconds_};
  }

  std::vector<Call> copies(void* /*to*/, const void* /*from*/, int64_t bytes) override {
    return {[=, this] { seconds_ = static_cast<double>(bytes) / 1e9; }};
  }

  std::function<double()> peakArithmetic() override {
    return [this] { return 1e11 * seconds_; };
  }

 private:
  compiler::CpuBackend backend_;
  double seconds_ = 0;
};

TEST(Roofline, ASlowMatrixLibraryDoesNotRaiseTheFloor) {
  FakeDevice device;
  Roofline roofline(device);
  const auto floorAt = [&](double flops, DataType dtype) {
    const compiler::Cost cost{.bytesRead = 1000, .bytesWritten = 1000, .flops = flops};
    return roofline.floorSeconds(cost, dtype, {}, device.samplingRule());
  };
  for (const DataType dtype : {DataType::Float, DataType::Half}) {
    EXPECT_DOUBLE_EQ(floorAt(1e4, dtype), 1e-6);
    EXPECT_DOUBLE_EQ(floorAt(1e6, dtype), 1e-5);
  }
}

}  // namespace
}  // namespace nvfuser_bench
