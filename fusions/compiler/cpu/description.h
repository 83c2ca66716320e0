#pragma once

#include <cstdint>

namespace nvfuser_bench::compiler {

// All that scheduling knows of a processor.
struct CpuDescription {
  int threads;
  int64_t coreCacheBytes;    // private to a core
  int64_t sharedCacheBytes;  // the last level
  // In hardware, and so faster than any product that widens to float32.
  bool multipliesBFloat16 = false;
  bool multipliesHalf = false;
  // By the instruction that our own product has a form for.
  bool multipliesBFloat16Pairs = false;
  // Of the instruction set that the kernels are compiled for: 64 with AVX-512, and 32 with AVX2.
  int vectorBytes = 64;

  bool vectorFillsLine() const { return vectorBytes == 64; }
  // The other half is for what streams through.
  bool fitsCoreCache(int64_t heldBytes) const { return heldBytes <= coreCacheBytes / 2; }
};

CpuDescription describeThisCpu(int threads);

}  // namespace nvfuser_bench::compiler
