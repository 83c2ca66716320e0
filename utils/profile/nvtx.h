#pragma once

#include <cstdint>

namespace nvfuser_bench {

// While it lives, each of LibTorch's operators and ranges, on any thread, is an NVTX range too.
// LibTorch's own NVTX mode needs a CUDA build.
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
