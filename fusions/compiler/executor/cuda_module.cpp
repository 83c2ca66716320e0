#include "fusions/compiler/executor/cuda_module.h"

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda.h>

#include <array>

#include "base/shared_library.h"

namespace nvfuser_bench::compiler {

namespace {

// Loaded on first use: a program linked to the driver cannot start on a machine without one.
struct Driver {
  SharedLibrary library{"libcuda.so.1"};

// The inner macro lets cuda.h rename a function to its current version first.
#define NVFUSER_QUOTED(name) #name
#define NVFUSER_DRIVER_FUNCTION(name) \
  decltype(&::name) name = library.function<decltype(::name)>(NVFUSER_QUOTED(name))
  NVFUSER_DRIVER_FUNCTION(cuGetErrorString);
  NVFUSER_DRIVER_FUNCTION(cuCtxGetCurrent);
  NVFUSER_DRIVER_FUNCTION(cuModuleLoadData);
  NVFUSER_DRIVER_FUNCTION(cuModuleUnload);
  NVFUSER_DRIVER_FUNCTION(cuModuleGetFunction);
  NVFUSER_DRIVER_FUNCTION(cuFuncSetAttribute);
  NVFUSER_DRIVER_FUNCTION(cuOccupancyMaxActiveClusters);
  NVFUSER_DRIVER_FUNCTION(cuLaunchKernelEx);
#undef NVFUSER_DRIVER_FUNCTION
#undef NVFUSER_QUOTED
};

const Driver& driver() {
  static const Driver kDriver;
  return kDriver;
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) {
    const char* reason = nullptr;
    driver().cuGetErrorString(result, &reason);
    refuse(call, " failed: ", reason != nullptr ? reason : "an unknown error");
  }
}

// Driver calls use the thread's current context. LibTorch's guard leaves a new thread without one
// where the device is already the default, and cudaSetDevice binds the device's primary context.
class ContextGuard {
 public:
  explicit ContextGuard(int device) : guard_(static_cast<c10::DeviceIndex>(device)) {
    CUcontext context = nullptr;
    check(driver().cuCtxGetCurrent(&context), "cuCtxGetCurrent");
    if (context == nullptr) {
      C10_CUDA_CHECK(cudaSetDevice(device));
    }
  }

 private:
  c10::cuda::CUDAGuard guard_;
};

class LaunchConfig {
 public:
  LaunchConfig(int64_t blocks, const BlockShape& block, bool early) {
    config_.gridDimX = static_cast<unsigned>(blocks);
    config_.blockDimX = block.threads;
    config_.gridDimY = config_.gridDimZ = config_.blockDimY = config_.blockDimZ = 1;
    config_.sharedMemBytes = block.sharedBytes;
    config_.hStream = c10::cuda::getCurrentCUDAStream().stream();
    config_.attrs = attributes_.data();
    if (block.cluster > 1) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {static_cast<unsigned>(block.cluster),
                                                               1, 1};
    }
    if (early) {
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  const CUlaunchConfig* get() const { return &config_; }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& attribute = attributes_.at(config_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  std::array<CUlaunchAttribute, 2> attributes_{};
  CUlaunchConfig config_{};
};

using ContextEventFunction = CUresult(CUcontext, CUevent);

void callOnContext(ContextEventFunction* function, const char* name, CUevent event) {
  CUcontext context = nullptr;
  check(driver().cuCtxGetCurrent(&context), "cuCtxGetCurrent");
  check(function(context, event), name);
}

}  // namespace

bool hasContextEvents() {
  static const bool kHasThem = driver().library.has("cuCtxRecordEvent");
  return kHasThem;
}

void makeAllStreamsWait(CUevent event) {
  static auto* const wait = driver().library.function<ContextEventFunction>("cuCtxWaitEvent");
  callOnContext(wait, "cuCtxWaitEvent", event);
}

void recordAllStreams(CUevent event) {
  static auto* const record = driver().library.function<ContextEventFunction>("cuCtxRecordEvent");
  callOnContext(record, "cuCtxRecordEvent", event);
}

CudaFunction::CudaFunction(const std::string& cubin, const std::string& name, int device)
    : device_(device) {
  const ContextGuard guard(device_);
  check(driver().cuModuleLoadData(&module_, cubin.data()), "cuModuleLoadData");
  const CUresult found = driver().cuModuleGetFunction(&function_, module_, name.c_str());
  if (found != CUDA_SUCCESS) {
    driver().cuModuleUnload(module_);
  }
  check(found, "cuModuleGetFunction");
}

CudaFunction::~CudaFunction() {
  try {
    const ContextGuard guard(device_);
    C10_CUDA_CHECK(cudaDeviceSynchronize());  // a launch may still be queued
    check(driver().cuModuleUnload(module_), "cuModuleUnload");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The context is lost or the process is ending, and the module goes with either.
  }
}

void CudaFunction::allow(const BlockShape& block) const {
  const ContextGuard guard(device_);
  const auto set = [&](CUfunction_attribute attribute, int value) {
    check(driver().cuFuncSetAttribute(function_, attribute, value), "cuFuncSetAttribute");
  };
  set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, block.sharedBytes);
  if (block.cluster > 1) {
    set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }
}

void CudaFunction::launch(int64_t blocks, const BlockShape& block, void** parameters,
                          bool early) const {
  if (blocks > kMaxBlocks) {
    refuse("a launch of ", blocks, " blocks is past CUDA's limit of ", kMaxBlocks);
  }
  const ContextGuard guard(device_);
  const LaunchConfig config(blocks, block, early);
  check(driver().cuLaunchKernelEx(config.get(), function_, parameters, nullptr),
        "cuLaunchKernelEx");
}

int CudaFunction::residentClusters(const BlockShape& block) const {
  const ContextGuard guard(device_);
  const LaunchConfig config(block.cluster, block, /*early=*/false);
  int clusters = 0;
  const CUresult result = driver().cuOccupancyMaxActiveClusters(&clusters, function_, config.get());
  if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE) {
    return 0;
  }
  check(result, "cuOccupancyMaxActiveClusters");
  return clusters;
}

}  // namespace nvfuser_bench::compiler
