#include "tests/cuda_stand_in/kernel.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/cuda_stand_in/calls.h"
#include "tests/cuda_stand_in/memory.h"
#include "tests/cuda_stand_in/ordering.h"
#include "tests/cuda_stand_in/streams.h"

namespace nvfuser_bench::stand_in {

namespace {

int64_t volumeOf(const dim3& sizes) { return int64_t{sizes.x} * sizes.y * sizes.z; }

int roundedUp(int value, int step) { return (value + step - 1) / step * step; }

void checkSizes(const Kernel& kernel, const char* what, const dim3& sizes,
                const std::array<int, 3>& limits) {
  const std::array<int64_t, 3> each{sizes.x, sizes.y, sizes.z};
  for (size_t axis = 0; axis < each.size(); ++axis) {
    require(each[axis] >= 1 && each[axis] <= limits[axis], cudaErrorInvalidValue, kernel.name,
            " has a ", what, " of ", each[axis], " along ", "xyz"[axis]);
  }
}

void checkBlock(const Kernel& kernel, const Launch& launch) {
  checkSizes(kernel, "block", launch.block, h100::kBlockLimits);
  const auto threads = static_cast<int>(volumeOf(launch.block));
  require(threads <= kernel.maxThreads, cudaErrorInvalidValue, kernel.name, " takes at most ",
          kernel.maxThreads, " threads, not ", threads);
  const size_t allowed =
      kernel.dynamicSharedOptIn.value_or(h100::kSharedBytesWithoutOptIn - kernel.staticSharedBytes);
  require(launch.dynamicSharedBytes <= allowed, cudaErrorInvalidValue, kernel.name, " may have ",
          allowed, " bytes of dynamic shared memory, not ", launch.dynamicSharedBytes);
  require(residentBlocks(kernel, threads, launch.dynamicSharedBytes) > 0,
          cudaErrorLaunchOutOfResources, kernel.name, " has too many registers for ", threads,
          " threads");
}

void checkCluster(const Kernel& kernel, const Launch& launch) {
  const auto& [x, y, z] = launch.cluster;
  const int64_t blocks = volumeOf(launch.cluster);
  const int largest = kernel.allowsLargeClusters ? h100::kLargestCluster : h100::kPortableCluster;
  require(blocks >= 1 && blocks <= largest, cudaErrorInvalidClusterSize, kernel.name,
          " may have clusters of up to ", largest, " blocks, not ", blocks);
  require(launch.grid.x % x == 0 && launch.grid.y % y == 0 && launch.grid.z % z == 0,
          cudaErrorInvalidClusterSize, "the grid of ", kernel.name, " is not whole clusters");
}

// Reads every parameter whole, as the driver does, and looks at each word that could be a pointer.
void checkParameters(const Kernel& kernel, void** parameters) {
  for (size_t i = 0; i < kernel.parameterBytes.size(); ++i) {
    require(parameters != nullptr && parameters[i] != nullptr, cudaErrorInvalidValue, kernel.name,
            " lacks parameter ", i);
    std::vector<const void*> words(kernel.parameterBytes[i] / sizeof(void*) + 1);
    std::memcpy(static_cast<void*>(words.data()), parameters[i], kernel.parameterBytes[i]);
    require(std::ranges::none_of(words, isHiddenFromKernels), cudaErrorInvalidValue, "parameter ",
            i, " of ", kernel.name, " points to the host's memory or to freed memory");
  }
}

}  // namespace

void setAttribute(Kernel& kernel, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    require(value >= 0 && value <= h100::kSharedBytesWithOptIn - kernel.staticSharedBytes,
            cudaErrorInvalidValue, kernel.name, " cannot opt in to ", value, " shared bytes");
    kernel.dynamicSharedOptIn = value;
  } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    kernel.allowsLargeClusters = value != 0;
  } else {
    require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout, cudaErrorInvalidValue,
            "unknown attribute ", attribute);
  }
}

int residentBlocks(const Kernel& kernel, int threads, size_t dynamicSharedBytes) {
  constexpr int kRegisterStep = 8;
  const int paddedThreads = roundedUp(std::max(threads, 1), h100::kWarp);
  const int registers = paddedThreads * roundedUp(std::max(kernel.registers, 1), kRegisterStep);
  const size_t shared = dynamicSharedBytes + kernel.staticSharedBytes + h100::kReservedSharedBytes;
  return std::min({h100::kResidentBlocks, h100::kResidentThreads / paddedThreads,
                   h100::kRegisters / registers, static_cast<int>(h100::kSharedBytes / shared)});
}

int residentClusters(const Kernel& kernel, const Launch& launch) {
  checkBlock(kernel, launch);
  checkCluster(kernel, launch);
  const int blocks =
      residentBlocks(kernel, static_cast<int>(volumeOf(launch.block)), launch.dynamicSharedBytes);
  int clusters = 0;
  for (const int multiprocessors : h100::kGroups) {
    clusters += multiprocessors * blocks / static_cast<int>(volumeOf(launch.cluster));
  }
  return clusters;
}

void launchKernel(const Kernel& kernel, const Launch& launch, void** parameters) {
  requireStream(launch.stream);
  checkSizes(kernel, "grid", launch.grid, h100::kGridLimits);
  checkBlock(kernel, launch);
  checkCluster(kernel, launch);
  checkParameters(kernel, parameters);
  queueWork(launch.stream);
  const char* faulty = std::getenv("NVFUSER_BENCH_STAND_IN_FAULT");
  if (faulty != nullptr && kernel.name.find(faulty) != std::string::npos) {
    queueFault();
  }
}

}  // namespace nvfuser_bench::stand_in
