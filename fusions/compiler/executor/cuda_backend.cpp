#include "fusions/compiler/executor/cuda_backend.h"

#include <c10/cuda/CUDAException.h>

#include "fusions/compiler/cuda/nvrtc.h"

namespace nvfuser_bench::compiler {

CudaBackend::CudaBackend(int device, bool withLineInfo) : device_(device) {
  if (withLineInfo) {
    sources_.emplace();
  }
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
  gpu_ = {10 * properties.major + properties.minor, properties.multiProcessorCount,
          static_cast<int>(properties.sharedMemPerMultiprocessor),
          properties.maxThreadsPerMultiProcessor};
  gpu_.cacheBytes = properties.l2CacheSize;
  if (properties.clusterLaunch != 0) {
    measureClusterCoverage();
  }
}

// With blocks so large that a multiprocessor takes only one.
void CudaBackend::measureClusterCoverage() {
  constexpr int kLargestCluster = 16;
  const CudaFunction& probe = function("extern \"C\" __global__ void probe() {}", "probe");
  for (int cluster = 2; cluster <= kLargestCluster; cluster *= 2) {
    const BlockShape block{kMaxThreadsPerBlock, gpu_.sharedBytes - kReservedSharedBytes, cluster};
    probe.allow(block);
    const int clusters = probe.residentClusters(block);
    if (clusters == 0) {
      return;
    }
    gpu_.clusterCoverage.push_back(clusters * cluster);
  }
}

const CudaFunction& CudaBackend::function(const std::string& source, const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<CudaFunction>& function = functions_[name + source];
  if (!function) {
    const Cubin cubin = sources_ ? compileCudaWithLines(source, gpu_.architecture, sources_->path())
                                 : compileCuda(source, gpu_.architecture, KernelCache::standard());
    function = std::make_unique<CudaFunction>(cubin.image, name, device_);
  }
  return *function;
}

// Under its own name, which profilers show.
void CudaBackend::precompile(const KernelPlan& kernel) const {
  if (!sources_) {
    compileCuda(kernel.source, gpu_.architecture, KernelCache::standard());
  }
}

bool CudaBackend::spills(const KernelPlan& kernel) const {
  return compileCuda(kernel.source, gpu_.architecture, KernelCache::standard()).localBytes > 0;
}

LoadedKernel CudaBackend::load(const KernelPlan& kernel) {
  const CudaFunction* loaded = &function(kernel.source, kernel.name);
  loaded->allow(kernel.schedule.block);
  const auto launch = [loaded, block = kernel.schedule.block,
                       startsEarly = gpu_.overlapsLaunches()](ArgumentWords& arguments,
                                                              int64_t blocks, bool follows) {
    void* parameter = arguments.data();
    loaded->launch(blocks, block, &parameter, startsEarly && follows);
  };
  return {launch, kernel.schedule.workspaceBytes};
}

}  // namespace nvfuser_bench::compiler
