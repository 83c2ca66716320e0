#include <ATen/Context.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <c10/util/ScopeExit.h>

#include <array>
#include <atomic>
#include <iostream>

#include "base/algorithms.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "utils/devices/core_watch.h"
#include "utils/devices/cuda_stream.h"
#include "utils/devices/device.h"
#include "utils/devices/kernel_sources.h"
#include "utils/devices/nvml.h"

// The runtime has them, but their header comes in a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace nvfuser_bench {

namespace allocator = c10::cuda::CUDACachingAllocator;

namespace {

constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

// Listing a GPU's processes can take longer than a sample, so an answer is used for this long.
constexpr double kProcessQuerySeconds = 0.05;

// The allocator cannot drop a tracker again, so one serves the whole process.
std::atomic<bool>& poisonsAllocations() {
  static std::atomic<bool> poisons = false;
  static std::once_flag attached;
  std::call_once(attached, [] {
    allocator::attachAllocatorTraceTracker([](const auto& entry) {
      if (poisons && entry.action_ == std::decay_t<decltype(entry)>::ALLOC) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the allocator reports a number
        void* address = reinterpret_cast<void*>(entry.addr_);
        C10_CUDA_CHECK(cudaMemsetAsync(address, kPoisonByte, entry.size_,
                                       static_cast<cudaStream_t>(entry.stream_)));
      }
    });
  });
  return poisons;
}

cudaDeviceProp activate(c10::DeviceIndex index) {
  at::globalContext().lazyInitDevice(c10::kCUDA);
  c10::cuda::set_device(index);
  C10_CUDA_CHECK(cudaSetDevice(index));  // LibTorch puts off creating the context
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  return properties;
}

std::unique_ptr<Nvml> openNvml(int index) {
  std::array<char, 32> bus{};
  C10_CUDA_CHECK(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()), index));
  try {
    return std::make_unique<Nvml>(bus.data());
  } catch (const Error& error) {
    std::cerr << "nvfuser_bench: throttling and other processes on the GPU cannot be detected: "
              << error.what() << '\n';
    return nullptr;
  }
}

std::string spellVersion(int version) { return concat(version / 1000, '.', version % 1000 / 10); }

class CudaDevice final : public Device {
 public:
  CudaDevice(int index, bool withLineInfo)
      : index_(static_cast<c10::DeviceIndex>(index)),
        properties_(activate(index_)),
        backend_(index, withLineInfo),
        stream_(backend_, properties_),
        nvml_(openNvml(index)) {}

  compiler::Backend& backend() override { return backend_; }

  Context describe() override {
    int runtime = 0;
    C10_CUDA_CHECK(cudaRuntimeGetVersion(&runtime));
    return {
        {"device", "cuda"},
        {"device_name", properties_.name},
        {"kernel_compiler",
         concat(compiler::describeNvrtc(), " sm_", properties_.major, properties_.minor)},
        {"cuda_version", spellVersion(runtime)},
        {"cudnn_version", at::Context::hasCuDNN() ? concat(at::Context::versionCuDNN()) : "none"},
        {"driver_version", nvml_ ? nvml_->driverVersion() : "unknown"}};
  }

  // Reading an error clears it, unless it has corrupted the context.
  bool isLost() override {
    cudaDeviceSynchronize();
    cudaGetLastError();
    return cudaDeviceSynchronize() != cudaSuccess;
  }

  int64_t freeBytes() override {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return static_cast<int64_t>(free);
  }

  int64_t liveBytes() override {
    return allocator::getDeviceStats(index_).requested_bytes[kAllPools].current;
  }
  void releaseCachedMemory() override { allocator::emptyCache(); }
  void synchronise() override { stream_.synchronise(); }

  void runPoisoned(const Call& call) override {
    poisonsAllocations() = true;
    const auto restore = c10::make_scope_exit([] { poisonsAllocations() = false; });
    call();
    stream_.synchronise();
  }

  MemoryUse memoryUse(const Call& call) override {
    allocator::resetPeakStats(index_);
    const auto before = allocator::getDeviceStats(index_);
    call();
    stream_.synchronise();
    const auto after = allocator::getDeviceStats(index_);
    return {after.requested_bytes[kAllPools].peak - before.requested_bytes[kAllPools].current,
            after.reserved_bytes[kAllPools].peak,
            after.num_alloc_retries - before.num_alloc_retries};
  }

  void whileCapturing(const Call& call) override {
    stream_.synchronise();
    C10_CUDA_CHECK(cudaProfilerStart());
    const auto stop = c10::make_scope_exit([] { C10_CUDA_CHECK_WARN(cudaProfilerStop()); });
    call();
  }

  SamplingRule samplingRule() const override {
    return {.minSamples = 20, .uncertainty = 0.0025, .budgetSeconds = 0.5};
  }

  bool canGate(const Call& call) override { return timer_.canGate(call); }

  void timeAllStreams(bool covers) override { stream_.coverAllStreams(covers); }

  Sample time(const Call& call, const Protocol& protocol) override {
    Sample sample = timer_.time(call, protocol);
    if (nvml_) {
      sample.throttled = nvml_->isThrottled();
      sample.clockMHz = nvml_->clockMHz();
    }
    return sample;
  }

  // Behind the gate, a host that loses its core does not delay the GPU.
  Sample watch(const Protocol& protocol, const std::function<Sample()>& takeSample) override {
    Sample sample = protocol.gated ? takeSample() : watchCores(takeSample);
    if (nvml_ && clock_.now() >= nextProcessQuery_) {
      isShared_ = nvml_->isShared();
      nextProcessQuery_ = clock_.now() + kProcessQuerySeconds;
    }
    if (isShared_) {
      sample.disturbance = Disturbance::SharedGpu;
    }
    return sample;
  }

  std::vector<Call> copies(void* to, const void* from, int64_t bytes) override {
    const Call byRuntime = [=] {
      C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice,
                                     c10::cuda::getCurrentCUDAStream().stream()));
    };
    const auto* kernel = &backend_.function(kGpuHarness->text, "copyPackets");
    const Call byKernel = [kernel, to, from, packets = bytes / 16]() mutable {
      constexpr int kThreads = 256;
      std::array<void*, 3> parameters{&to, &from, &packets};
      kernel->launch(ceilDiv(packets + 1, int64_t{4} * kThreads), {kThreads}, parameters.data());
    };
    return {byRuntime, byKernel};
  }

 private:
  c10::DeviceIndex index_;
  cudaDeviceProp properties_;
  compiler::CudaBackend backend_;
  CudaTimingStream stream_;
  Clock clock_;
  EventTimer timer_{stream_, clock_};
  std::unique_ptr<Nvml> nvml_;
  double nextProcessQuery_ = 0;
  bool isShared_ = false;
};

}  // namespace

std::unique_ptr<Device> makeCudaDevice(int index, bool withLineInfo) {
  return std::make_unique<CudaDevice>(index, withLineInfo);
}

UsableGpus findUsableGpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    return {count, "CUDA lists no device"};
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    return {0, "no NVIDIA driver (libcuda.so.1) is installed"};
  }
  return {0, concat(cudaGetErrorString(status), " (the driver supports CUDA ", spellVersion(driver),
                    ", and this LibTorch uses ", spellVersion(CUDART_VERSION), ")")};
}

}  // namespace nvfuser_bench
