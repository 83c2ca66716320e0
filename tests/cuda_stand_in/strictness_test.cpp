// The stand-in refuses each misuse, and takes the nearest call that is legal.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <array>
#include <cmath>
#include <thread>

namespace nvfuser_bench {
namespace {

constexpr const char* kSource = R"(
extern "C" __global__ void plain(float* x) { *x = 0; }

extern "C" __global__ void __launch_bounds__(128) bounded(float* x) { *x = 0; }

extern "C" __global__ void withShared(float* x) {
  __shared__ float staged[1024];
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  *x = staged[blockIdx.x];
}

extern "C" __global__ void manyRegisters(volatile float* x) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = x[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) x[i] = held[99 - i];
})";

constexpr size_t kBytes = 1024;

std::string compileFor(const char* option) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, kSource, "kernels.cu", 0, nullptr, nullptr);
  EXPECT_EQ(nvrtcCompileProgram(program, 1, &option), NVRTC_SUCCESS);
  size_t size = 0;
  nvrtcGetCUBINSize(program, &size);
  std::string image(size, '\0');
  nvrtcGetCUBIN(program, image.data());
  nvrtcDestroyProgram(&program);
  return image;
}

struct LaunchShape {
  dim3 grid{};
  dim3 block{};
  unsigned sharedBytes = 0;
  unsigned cluster = 1;
};

class StandIn : public testing::Test {
 protected:
  void SetUp() override {
    static const std::string kImage = compileFor("-arch=sm_90");
    ASSERT_EQ(cudaMalloc(&memory, kBytes), cudaSuccess);
    ASSERT_EQ(cuModuleLoadData(&module, kImage.data()), CUDA_SUCCESS);
  }

  CUfunction kernel(const char* name) const {
    CUfunction function = nullptr;
    EXPECT_EQ(cuModuleGetFunction(&function, module, name), CUDA_SUCCESS);
    return function;
  }

  CUresult launch(CUfunction function, const LaunchShape& shape) {
    CUlaunchAttribute cluster{};
    cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    cluster.value.clusterDim = {shape.cluster, 1, 1};
    const CUlaunchConfig config{
        shape.grid.x,  shape.grid.y,      shape.grid.z, shape.block.x, shape.block.y,
        shape.block.z, shape.sharedBytes, nullptr,      &cluster,      1};
    void* parameter = static_cast<void*>(&memory);
    return cuLaunchKernelEx(&config, function, &parameter, nullptr);
  }

  bool launches(const char* name, const LaunchShape& shape = {}) {
    return launch(kernel(name), shape) == CUDA_SUCCESS;
  }

  bool optsIn(const char* name, int sharedBytes) const {
    return cuFuncSetAttribute(kernel(name), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              sharedBytes) == CUDA_SUCCESS;
  }

  void* memory = nullptr;
  CUmodule module = nullptr;
};

TEST_F(StandIn, TheHostCannotTouchDeviceMemory) {
  EXPECT_DEATH(*static_cast<volatile char*>(memory) = 1, "");
  EXPECT_DEATH(std::exit(*static_cast<volatile char*>(memory)), "");
}

TEST_F(StandIn, DeviceMemoryReadsAsNan) {
  float value = 0;
  ASSERT_EQ(cudaMemset(memory, 0, kBytes), cudaSuccess);
  ASSERT_EQ(cudaMemcpy(&value, memory, sizeof(value), cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_TRUE(std::isnan(value));
}

TEST_F(StandIn, CopiesAndFillsStayWithinAnAllocation) {
  std::array<char, kBytes + 1> host{};
  EXPECT_EQ(cudaMemcpy(memory, host.data(), kBytes, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_NE(cudaMemcpy(memory, host.data(), kBytes + 1, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_NE(cudaMemcpy(host.data(), memory, kBytes + 1, cudaMemcpyDefault), cudaSuccess);
  EXPECT_NE(cudaMemcpy(host.data(), memory, 1, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_NE(cudaMemcpy(memory, host.data(), 1, cudaMemcpyDeviceToDevice), cudaSuccess);
  EXPECT_EQ(cudaMemset(static_cast<char*>(memory) + 1, 0, kBytes - 1), cudaSuccess);
  EXPECT_NE(cudaMemset(static_cast<char*>(memory) + 1, 0, kBytes), cudaSuccess);
  EXPECT_NE(cudaMemset(host.data(), 0, 1), cudaSuccess);
}

TEST_F(StandIn, FreedMemoryIsGone) {
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
  EXPECT_NE(cudaFree(memory), cudaSuccess);
  EXPECT_NE(cudaMemset(memory, 0, 1), cudaSuccess);
  EXPECT_FALSE(launches("plain"));
}

TEST_F(StandIn, MemoryRunsOutAndTheErrorClears) {
  EXPECT_EQ(cudaMalloc(&memory, size_t{80} << 30), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(StandIn, AKernelTakesHostMemoryOnlyIfItIsPinned) {
  float onHost = 0;
  memory = &onHost;
  EXPECT_FALSE(launches("plain"));
  ASSERT_EQ(cudaHostAlloc(&memory, kBytes, cudaHostAllocMapped), cudaSuccess);
  EXPECT_TRUE(launches("plain"));
}

TEST_F(StandIn, GridsHaveLimits) {
  EXPECT_TRUE(launches("plain", {.grid = {0x7fffffff, 65535, 65535}}));
  EXPECT_FALSE(launches("plain", {.grid = 0}));
  EXPECT_FALSE(launches("plain", {.grid = 0x80000000}));
  EXPECT_FALSE(launches("plain", {.grid = {1, 65536}}));
}

TEST_F(StandIn, BlocksMustFitTheDeviceAndTheKernel) {
  EXPECT_TRUE(launches("plain", {.block = 1024}));
  EXPECT_FALSE(launches("plain", {.block = {33, 32}}));
  EXPECT_FALSE(launches("plain", {.block = {1, 1, 65}}));
  EXPECT_TRUE(launches("bounded", {.block = 128}));
  EXPECT_FALSE(launches("bounded", {.block = 129}));
  EXPECT_TRUE(launches("manyRegisters", {.block = 256}));
  EXPECT_EQ(launch(kernel("manyRegisters"), {.block = 1024}), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

TEST_F(StandIn, LargeSharedMemoryNeedsAnOptIn) {
  EXPECT_TRUE(launches("plain", {.sharedBytes = 48 << 10}));
  EXPECT_FALSE(launches("plain", {.sharedBytes = (48 << 10) + 1}));
  EXPECT_FALSE(optsIn("plain", (227 << 10) + 1));
  EXPECT_TRUE(optsIn("plain", 227 << 10));
  EXPECT_TRUE(launches("plain", {.sharedBytes = 227 << 10}));
  EXPECT_TRUE(optsIn("plain", 100));
  EXPECT_FALSE(launches("plain", {.sharedBytes = 101}));
}

TEST_F(StandIn, StaticSharedMemoryCounts) {
  EXPECT_TRUE(launches("withShared", {.sharedBytes = 44 << 10}));
  EXPECT_FALSE(launches("withShared", {.sharedBytes = (44 << 10) + 1}));
  EXPECT_FALSE(optsIn("withShared", 227 << 10));
}

TEST_F(StandIn, ClustersDivideTheGridAndLargeOnesNeedAnOptIn) {
  EXPECT_TRUE(launches("plain", {.grid = 16, .cluster = 8}));
  EXPECT_FALSE(launches("plain", {.grid = 12, .cluster = 8}));
  EXPECT_FALSE(launches("plain", {.grid = 16, .cluster = 16}));
  cuFuncSetAttribute(kernel("plain"), CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  EXPECT_TRUE(launches("plain", {.grid = 16, .cluster = 16}));
  EXPECT_FALSE(launches("plain", {.grid = 32, .cluster = 32}));
}

TEST_F(StandIn, LoadsOnlyKernelsThatExistForThisGpu) {
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
  function = kernel("plain");
  EXPECT_EQ(cuModuleUnload(module), CUDA_SUCCESS);
  EXPECT_EQ(launch(function, {}), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuModuleLoadData(&module, kSource), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(cuModuleLoadData(&module, compileFor("-arch=sm_80").data()),
            CUDA_ERROR_NO_BINARY_FOR_GPU);
}

TEST_F(StandIn, ANewThreadHasNoContext) {
  std::thread([this, function = kernel("plain")] {
    EXPECT_EQ(launch(function, {}), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_NE(cudaSetDevice(1), cudaSuccess);
    EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
    EXPECT_EQ(launch(function, {}), CUDA_SUCCESS);
  }).join();
}

TEST_F(StandIn, WorkOnAnotherStreamMustLieBetweenTheEvents) {
  cudaStream_t other = nullptr;
  cudaStreamCreateWithPriority(&other, cudaStreamNonBlocking, 0);
  std::array<cudaEvent_t, 3> events{};
  for (cudaEvent_t& event : events) {
    cudaEventCreate(&event);
  }
  const auto isTimed = [&](bool forks, bool joins) {
    cudaEventRecord(events[0], nullptr);
    if (forks) {
      cudaStreamWaitEvent(other, events[0], 0);
    }
    cudaMemsetAsync(memory, 0, kBytes, other);
    if (joins) {
      cudaEventRecord(events[1], other);
      cudaStreamWaitEvent(nullptr, events[1], 0);
    }
    cudaEventRecord(events[2], nullptr);
    cudaDeviceSynchronize();
    float milliseconds = 0;
    return cudaEventElapsedTime(&milliseconds, events[0], events[2]) == cudaSuccess;
  };
  EXPECT_FALSE(isTimed(/*forks=*/false, /*joins=*/true));
  EXPECT_FALSE(isTimed(/*forks=*/true, /*joins=*/false));
  EXPECT_TRUE(isTimed(/*forks=*/true, /*joins=*/true));
}

TEST_F(StandIn, EventsMustBeRecordedAndAwaited) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float milliseconds = 0;
  cudaEventRecord(start, nullptr);
  cudaDeviceSynchronize();
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, stop), cudaErrorInvalidResourceHandle);
  cudaEventRecord(stop, nullptr);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, stop), cudaErrorNotReady);
  cudaDeviceSynchronize();
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, stop), cudaSuccess);
  cudaEventDestroy(stop);
  EXPECT_NE(cudaEventRecord(stop, nullptr), cudaSuccess);
}

TEST_F(StandIn, ADestroyedStreamTakesNoWork) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithPriority(&stream, 0, 0);
  EXPECT_EQ(cudaMemsetAsync(memory, 0, 1, stream), cudaSuccess);
  cudaStreamDestroy(stream);
  EXPECT_NE(cudaMemsetAsync(memory, 0, 1, stream), cudaSuccess);
}

TEST_F(StandIn, ProductsStayWithinTheirOperands) {
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  const auto multiplies = [&, x = static_cast<float*>(memory)](int size, int leading) {
    const float one = 1;
    return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, size, size, size, &one, x, leading, x,
                       leading, &one, x, leading) == CUBLAS_STATUS_SUCCESS;
  };
  EXPECT_TRUE(multiplies(16, 16));
  EXPECT_FALSE(multiplies(16, 15));
  EXPECT_FALSE(multiplies(16, 17));
}

TEST_F(StandIn, CudnnStaysWithinItsTensors) {
  cudnnHandle_t handle = nullptr;
  cudnnTensorDescriptor_t form = nullptr;
  ASSERT_EQ(cudnnCreate(&handle), CUDNN_STATUS_SUCCESS);
  ASSERT_EQ(cudnnCreateTensorDescriptor(&form), CUDNN_STATUS_SUCCESS);
  const auto normalises = [&](int rows) {
    const float one = 1;
    cudnnSetTensor4dDescriptor(form, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, rows, 16, 1, 1);
    return cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one,
                               form, memory, &one, form, memory) == CUDNN_STATUS_SUCCESS;
  };
  EXPECT_TRUE(normalises(16));
  EXPECT_FALSE(normalises(17));
}

// In a process of its own, since nothing works afterwards.
TEST_F(StandIn, AFaultShowsAtTheNextWaitAndStays) {
  const auto isSticky = [&] {
    setenv("NVFUSER_BENCH_STAND_IN_FAULT", "bounded", /*replace=*/1);
    return launches("plain") && cudaDeviceSynchronize() == cudaSuccess && launches("bounded") &&
           cudaDeviceSynchronize() == cudaErrorIllegalAddress &&
           cudaGetLastError() == cudaErrorIllegalAddress &&
           cudaMalloc(&memory, 1) == cudaErrorIllegalAddress;
  };
  EXPECT_EXIT(std::exit(isSticky() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace nvfuser_bench
