// LibTorch's own kernels. The code that nvcc generates registers each by the address of a host
// function, and turns `kernel<<<...>>>()` into the calls with two underscores.
#include <cuda_runtime_api.h>

#include <span>
#include <unordered_map>

#include "tests/cuda_stand_in/calls.h"
#include "tests/cuda_stand_in/cupti.h"
#include "tests/cuda_stand_in/kernel.h"
#include "tests/cuda_stand_in/scalars.h"

namespace nvfuser_bench::stand_in {

namespace {

using RegisteredKernels = std::unordered_map<const void*, Kernel>;

thread_local std::vector<Launch> pushedLaunches;

Kernel& registered(const void* function) {
  const auto found = lasting<RegisteredKernels>().find(function);
  require(found != lasting<RegisteredKernels>().end(), cudaErrorInvalidDeviceFunction,
          "no kernel is registered at ", function);
  return found->second;
}

cudaError_t launchRegistered(const void* function, const Launch& launch, void** parameters) {
  return runtimeCall("cudaLaunchKernel", [&] {
    launchKernel(registered(function), launch, parameters);
    rememberScalarFill(registered(function).name, parameters);
    traceLaunch(Api::Runtime, registered(function).name);
  });
}

}  // namespace

extern "C" {

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): the names are CUDA's

void __cudaRegisterFunction(void** /*binary*/, const char* function, char* /*deviceFunction*/,
                            const char* name, int /*threadLimit*/, uint3* /*thread*/,
                            uint3* /*block*/, dim3* /*blockSize*/, dim3* /*gridSize*/,
                            int* /*warpSize*/) {
  answer(__func__, [&] { lasting<RegisteredKernels>()[function].name = name; });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes,
                                     cudaStream_t stream) {
  pushedLaunches.push_back({grid, block, sharedBytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes,
                                       cudaStream_t* stream) {
  const Launch& launch = pushedLaunches.back();
  *grid = launch.grid;
  *block = launch.block;
  *sharedBytes = launch.dynamicSharedBytes;
  *stream = launch.stream;
  pushedLaunches.pop_back();
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** parameters,
                               size_t sharedBytes, cudaStream_t stream) {
  return launchRegistered(kernel, {grid, block, sharedBytes, stream}, parameters);
}

// NOLINTEND(clang-diagnostic-reserved-identifier)

// What nvcc generated before CUDA 13.
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** parameters,
                             size_t sharedBytes, cudaStream_t stream) {
  return launchRegistered(function, {grid, block, sharedBytes, stream}, parameters);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** parameters) {
  Launch launch{config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == cudaLaunchAttributeClusterDimension) {
      const auto& [x, y, z] = attribute.val.clusterDim;
      launch.cluster = {x, y, z};
    }
  }
  return launchRegistered(function, launch, parameters);
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return runtimeCall(__func__, [&] { setAttribute(registered(function), attribute, value); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return runtimeCall(__func__, [&] {
    *attributes = {};
    attributes->maxThreadsPerBlock = registered(function).maxThreads;
    attributes->numRegs = registered(function).registers;
    attributes->binaryVersion = attributes->ptxVersion = h100::kArchitecture;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t sharedBytes,
                                                                   unsigned /*flags*/) {
  return runtimeCall(__func__,
                     [&] { *blocks = residentBlocks(registered(function), threads, sharedBytes); });
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
