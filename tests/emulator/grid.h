// Runs a CUDA launch on one host thread. Each warp, and each block of a cluster, runs as far as it
// can before the next one starts, so a missing barrier shows as a wrong result in at least one
// order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"

namespace nvfuser_bench::emulator {

enum class Order { Forward, Backward, Shuffled };

struct Access {
  const void* address;
  int bytes;
  bool isStore;
};

struct GridLaunch {
  void (*kernel)(const void* arguments);
  const void* arguments;
  size_t argumentBytes;
  int64_t blocks;
  compiler::BlockShape block;
  Order order;                    // of blocks, of warps and of a warp's threads
  std::vector<Access>* accesses;  // to global memory; may be null
};

// Throws Error on a divergent barrier or shuffle, a deadlock, a misaligned access, a message to a
// block that cannot take it, or a launch past CUDA's limits.
void runGrid(const GridLaunch& launch);

}  // namespace nvfuser_bench::emulator
