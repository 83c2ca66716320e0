// The timer itself, on a real GPU. These check that times are true, not that they are short.
#include <ATen/ops/empty.h>
#include <cuda_runtime_api.h>
#include <cupti_activity.h>
#include <gtest/gtest.h>

#include "fusions/compiler/executor/cuda_backend.h"
#include "utils/devices/device.h"
#include "utils/devices/empty_kernel.h"

namespace nvfuser_bench {
namespace {

constexpr const char* kSpin = R"(
extern "C" __global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
})";

// What a pair of events adds to the work between them.
constexpr double kEventSeconds = 6e-6;

class GpuTimer : public testing::Test {
 protected:
  void SetUp() override {
    if (const UsableGpus usable = findUsableGpus(); usable.count == 0) {
      GTEST_SKIP() << usable.whyNone;
    }
    device = makeCudaDevice(0);
  }

  Call spinning(double seconds) {
    const auto* kernel =
        &dynamic_cast<compiler::CudaBackend&>(device->backend()).function(kSpin, "spin");
    return [kernel, nanoseconds = static_cast<unsigned long long>(seconds * 1e9)]() mutable {
      void* parameter = &nanoseconds;
      kernel->launch(1, {.threads = 1}, &parameter);
    };
  }

  static Call negating(int64_t bytes) {
    const at::Tensor x = at::empty({bytes / 4}, c10::Device(c10::kCUDA, 0)).normal_();
    return [x] { x.neg(); };
  }

  double secondsOf(const Call& call, bool coldCache = true) {
    EXPECT_TRUE(device->canGate(call));
    Clock clock;
    const auto take = [&] { return device->time(call, {coldCache, /*gated=*/true}); };
    return sampleByRule(take, device->samplingRule(), clock).seconds;
  }

  std::unique_ptr<Device> device;
};

TEST_F(GpuTimer, MeasuresAKernelOfKnownLength) {
  for (const double seconds : {20e-6, 200e-6, 2e-3}) {
    EXPECT_NEAR(secondsOf(spinning(seconds)), seconds, kEventSeconds);
  }
}

TEST_F(GpuTimer, AnEmptyKernelTakesOnlyWhatTheEventsAdd) {
  const Context context = timeEmptyKernel(*device, {.gated = true});
  const double seconds = 1e-6 * std::stod(context.at(0).second);
  EXPECT_GT(seconds, 0);
  EXPECT_NEAR(seconds, secondsOf(spinning(200e-6)) - 200e-6, kEventSeconds);
}

TEST_F(GpuTimer, LeavesTheHostsTimeOut) {
  const Call spin = spinning(100e-6);
  const Call slowHost = [&] {
    Clock().sleep(5e-3);
    spin();
  };
  EXPECT_NEAR(secondsOf(slowHost), 100e-6, kEventSeconds);
}

TEST_F(GpuTimer, CannotGateWorkThatSynchronises) {
  EXPECT_FALSE(device->canGate([] { cudaDeviceSynchronize(); }));
}

TEST_F(GpuTimer, ColdIsSlowerThanWarm) {
  int cacheBytes = 0;
  ASSERT_EQ(cudaDeviceGetAttribute(&cacheBytes, cudaDevAttrL2CacheSize, 0), cudaSuccess);
  const Call call = negating(cacheBytes / 5);
  EXPECT_GT(secondsOf(call, /*coldCache=*/true), 1.05 * secondsOf(call, /*coldCache=*/false));
}

TEST_F(GpuTimer, TwoRunsAgreeWithinTwoPercent) {
  const Call call = negating(256 << 20);
  EXPECT_NEAR(secondsOf(call) / secondsOf(call), 1, 0.02);
}

TEST_F(GpuTimer, PoisonsBlocksAndCountsThem) {
  const auto allocate = [] { return at::empty({1000}, c10::Device(c10::kCUDA, 0)); };
  allocate().zero_();
  at::Tensor reused;
  device->runPoisoned([&] { reused = allocate(); });
  EXPECT_TRUE(reused.isnan().all().item<bool>());
  EXPECT_EQ(device->peakBytes([&] { allocate(); }), 4000);
}

std::vector<double> tracedSeconds;

void giveBuffer(uint8_t** buffer, size_t* bytes, size_t* maxRecords) {
  *bytes = 1 << 20;
  *buffer = new uint8_t[*bytes];
  *maxRecords = 0;
}

void takeBuffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*bytes*/,
                size_t validBytes) {
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, validBytes, &record) == CUPTI_SUCCESS) {
    const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
        std::string_view(kernel->name).find("neg") != std::string_view::npos) {
      tracedSeconds.push_back(static_cast<double>(kernel->end - kernel->start) * 1e-9);
    }
  }
  delete[] buffer;
}

// Last, since CUPTI stays attached and slows later launches.
TEST_F(GpuTimer, AgreesWithCupti) {
  const Call call = negating(256 << 20);
  const double byEvents = secondsOf(call);
  ASSERT_EQ(cuptiActivityRegisterCallbacks(giveBuffer, takeBuffer), CUPTI_SUCCESS);
  ASSERT_EQ(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), CUPTI_SUCCESS);
  for (int i = 0; i < 20; ++i) {
    device->time(call, {.coldCache = true, .gated = false});
  }
  ASSERT_EQ(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), CUPTI_SUCCESS);
  ASSERT_EQ(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), CUPTI_SUCCESS);
  ASSERT_EQ(tracedSeconds.size(), 20);
  EXPECT_NEAR(byEvents, median(tracedSeconds), kEventSeconds + 0.02 * byEvents);
}

}  // namespace
}  // namespace nvfuser_bench
