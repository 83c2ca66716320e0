// The driver's functions, through which compiled kernels are loaded and launched.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <span>

#include "tests/cuda_stand_in/cubin.h"
#include "tests/cuda_stand_in/cupti.h"
#include "tests/cuda_stand_in/handles.h"

namespace nvfuser_bench::stand_in {

namespace {

using Functions = Handles<CUfunction, Kernel>;
using Modules = Handles<CUmodule, std::map<std::string, CUfunction>>;

CUresult inContext(const char* function, const Body& body) {
  return static_cast<CUresult>(driverCall(function, body));
}

CUcontext primaryContext() {
  static char context = 0;
  return reinterpret_cast<CUcontext>(&context);
}

Launch launchOf(const CUlaunchConfig& config) {
  Launch launch{{config.gridDimX, config.gridDimY, config.gridDimZ},
                {config.blockDimX, config.blockDimY, config.blockDimZ},
                config.sharedMemBytes,
                config.hStream};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto& [x, y, z] = attribute.value.clusterDim;
      launch.cluster = {x, y, z};
    } else {
      require(attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
              cudaErrorInvalidValue, "unknown attribute ", attribute.id);
    }
  }
  return launch;
}

}  // namespace

extern "C" {

CUresult cuGetErrorString(CUresult code, const char** text) {
  *text = cudaGetErrorString(static_cast<cudaError_t>(code));
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = threadHasContext() ? primaryContext() : nullptr;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  threadHasContext() = context == primaryContext();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  *context = primaryContext();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* flags, int* isActive) {
  *flags = 0;
  *isActive = 1;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return inContext(__func__, [&] {
    std::map<std::string, CUfunction> functions;
    for (const auto& [name, kernel] : kernelsInCubin(image)) {
      functions[name] = Functions::create(kernel);
    }
    *module = Modules::create(functions);
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return inContext(__func__, [&] {
    for (const auto& entry : Modules::at(module)) {
      Functions::destroy(entry.second);
    }
    Modules::destroy(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return inContext(__func__, [&] {
    require(Modules::at(module).contains(name), cudaErrorSymbolNotFound, "no kernel ", name);
    *function = Modules::at(module).at(name);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return inContext(__func__, [&] {
    setAttribute(Functions::at(function), static_cast<cudaFuncAttribute>(attribute), value);
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* config) {
  return inContext(
      __func__, [&] { *clusters = residentClusters(Functions::at(function), launchOf(*config)); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                          void** /*extra*/) {
  return inContext(__func__, [&] {
    launchKernel(Functions::at(function), launchOf(*config), parameters);
    traceLaunch(Api::Driver, Functions::at(function).name);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void** parameters, void** extra) {
  const CUlaunchConfig config{gridX,  gridY,       gridZ,  blockX,  blockY,
                              blockZ, sharedBytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
