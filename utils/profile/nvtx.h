#pragma once

#include <cstdint>

namespace nvfuser_bench {

// While this object exists, each of LibTorch's operators and ranges, on any thread, also opens an
// NVTX range. LibTorch's own NVTX mode is not used, because it needs a CUDA build.
class NvtxRanges {
 public:
  NvtxRanges();
  ~NvtxRanges();
  NvtxRanges(const NvtxRanges&) = delete;
  NvtxRanges& operator=(const NvtxRanges&) = delete;

 private:
  uint64_t callback_;
};

}  // namespace nvfuser_bench
