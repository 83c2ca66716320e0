#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <unordered_map>

#include "utils/devices/arena.h"

namespace nvfuser_bench {

// Keeps freed host memory for reuse. glibc hands large blocks back to the kernel, so each call
// would pay for page faults, which can take several times as long as the operator itself.
class BlockPool {
 public:
  BlockPool() = default;
  ~BlockPool() { releaseCached(); }
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;

  void* allocate(size_t bytes);
  void free(void* address);
  void releaseCached();

  int64_t liveBytes();
  int64_t roomForLargeBlocks();

  // Returns the peak use since the last call, less the bytes that were in use at that call.
  int64_t takePeak();

 private:
  struct Block {
    size_t capacity;
    size_t bytes;
  };

  std::mutex mutex_;
  Arena arena_;                          // Serves the large blocks.
  std::multimap<size_t, void*> cached_;  // Free small blocks, by capacity.
  std::unordered_map<void*, Block> live_;
  size_t liveBytes_ = 0;
  size_t peakBytes_ = 0;
  size_t baseBytes_ = 0;
};

}  // namespace nvfuser_bench
