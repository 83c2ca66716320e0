// The runtime's answers about the one device.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "tests/cuda_stand_in/calls.h"
#include "tests/cuda_stand_in/h100.h"

namespace nvfuser_bench::stand_in {

namespace {

// It ends up in every result file, whose figures must not be taken for an H100's.
constexpr const char* kDeviceName = "STAND-IN, not a GPU: its times are no measurements";

cudaError_t aboutDevice(const char* function, int device, const Body& body) {
  return answer(function, [&] {
    require(device == 0, cudaErrorInvalidDevice, "there is no device ", device);
    body();
  });
}

cudaDeviceProp describeDevice() {
  cudaDeviceProp gpu{};
  std::snprintf(gpu.name, sizeof(gpu.name), "%s", kDeviceName);
  gpu.major = h100::kArchitecture / 10;
  gpu.minor = h100::kArchitecture % 10;
  gpu.totalGlobalMem = h100::kMemoryBytes;
  gpu.l2CacheSize = h100::kCacheBytes;
  gpu.multiProcessorCount = h100::kMultiprocessors;
  gpu.maxThreadsPerMultiProcessor = h100::kResidentThreads;
  gpu.maxBlocksPerMultiProcessor = h100::kResidentBlocks;
  gpu.regsPerMultiprocessor = gpu.regsPerBlock = h100::kRegisters;
  gpu.sharedMemPerMultiprocessor = h100::kSharedBytes;
  gpu.warpSize = h100::kWarp;
  gpu.maxThreadsPerBlock = h100::kBlockThreads;
  gpu.reservedSharedMemPerBlock = h100::kReservedSharedBytes;
  gpu.sharedMemPerBlock = h100::kSharedBytesWithoutOptIn;
  gpu.sharedMemPerBlockOptin = h100::kSharedBytesWithOptIn;
  std::ranges::copy(h100::kBlockLimits, gpu.maxThreadsDim);
  std::ranges::copy(h100::kGridLimits, gpu.maxGridSize);
  gpu.clusterLaunch = gpu.cooperativeLaunch = gpu.canMapHostMemory = gpu.unifiedAddressing = 1;
  return gpu;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return answer(__func__, [&] { *count = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return answer(__func__, [&] { *device = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return aboutDevice(__func__, device, [] { threadHasContext() = true; });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer(__func__, [&] { *version = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return aboutDevice(__func__, device, [&] { *properties = describeDevice(); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return aboutDevice(__func__, device, [&] {
    const std::map<cudaDeviceAttr, int> known{
        {cudaDevAttrComputeCapabilityMajor, h100::kArchitecture / 10},
        {cudaDevAttrComputeCapabilityMinor, h100::kArchitecture % 10},
        {cudaDevAttrL2CacheSize, h100::kCacheBytes},
        {cudaDevAttrMaxGridDimX, h100::kGridLimits[0]},
        {cudaDevAttrMaxSharedMemoryPerBlock, h100::kSharedBytesWithoutOptIn},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, h100::kSharedBytesWithOptIn},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, h100::kSharedBytes},
        {cudaDevAttrMultiProcessorCount, h100::kMultiprocessors}};
    require(known.contains(attribute), cudaErrorInvalidValue, "unknown attribute ", attribute);
    *value = known.at(attribute);
  });
}

// No real GPU has this address, so NVML reports no real clock for the stand-in.
cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return aboutDevice(__func__, device, [&] { std::snprintf(text, length, "ffff:ff:1f.0"); });
}

cudaError_t cudaProfilerStart() {
  return runtimeCall(__func__, [] {});
}

cudaError_t cudaProfilerStop() {
  return runtimeCall(__func__, [] {});
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
