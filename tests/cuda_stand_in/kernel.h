// A kernel's needs, and CUDA's rules for launching it.
#pragma once

#include <driver_types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/cuda_stand_in/h100.h"

namespace nvfuser_bench::stand_in {

// The defaults are for LibTorch's own kernels, of which only the name is known.
struct Kernel {
  std::string name{};
  int maxThreads = h100::kBlockThreads;  // from __launch_bounds__
  int registers = 32;                    // of a thread
  int staticSharedBytes = 0;
  std::vector<size_t> parameterBytes{};

  std::optional<int> dynamicSharedOptIn{};
  bool allowsLargeClusters = false;
};

struct Launch {
  dim3 grid;
  dim3 block;
  size_t dynamicSharedBytes = 0;
  cudaStream_t stream = nullptr;
  dim3 cluster{};
};

// The driver's attributes have the same numbers as the runtime's.
void setAttribute(Kernel& kernel, cudaFuncAttribute attribute, int value);

int residentBlocks(const Kernel& kernel, int threads, size_t dynamicSharedBytes);
int residentClusters(const Kernel& kernel, const Launch& launch);

// Refuses what an H100 would, and runs nothing. If the kernel's name contains the text in
// NVFUSER_BENCH_STAND_IN_FAULT, it faults as on an illegal address.
void launchKernel(const Kernel& kernel, const Launch& launch, void** parameters);

}  // namespace nvfuser_bench::stand_in
