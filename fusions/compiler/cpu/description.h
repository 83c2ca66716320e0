#pragma once

#include <cstdint>

namespace nvfuser_bench::compiler {

// All that scheduling knows of a processor.
struct CpuDescription {
  int threads;
  int64_t coreCacheBytes;    // private to a core
  int64_t sharedCacheBytes;  // the last level
  // Whether the processor has instructions that multiply these types. LibTorch's products are then
  // faster than any that widen to float32.
  bool multipliesBFloat16 = false;
  bool multipliesHalf = false;
  // Whether our own product uses vdpbf16ps, as it does on AMD processors that have it.
  bool multipliesBFloat16Pairs = false;
  // The vector width that the kernels are compiled for: 64 with AVX-512, and 32 with AVX2.
  int vectorBytes = 64;

  bool vectorFillsLine() const { return vectorBytes == 64; }
  // Held data may take half of the cache. The other half is for the data that streams through.
  bool fitsCoreCache(int64_t heldBytes) const { return heldBytes <= coreCacheBytes / 2; }
};

CpuDescription describeThisCpu(int threads);

}  // namespace nvfuser_bench::compiler
