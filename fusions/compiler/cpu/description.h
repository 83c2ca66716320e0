#pragma once

#include <algorithm>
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
  bool isFromAmd = false;

  bool vectorFillsLine() const { return vectorBytes == 64; }
  int lanes() const { return vectorBytes / 2; }  // of a Value, which is two vectors of floats
  // Held data may take half of the cache. The other half is for the data that streams through.
  bool fitsCoreCache(int64_t heldBytes) const { return heldBytes <= coreCacheBytes / 2; }
  // The most bytes that each of `workers` can hold in the shared cache.
  int64_t holdLimit(int64_t workers) const {
    return std::max(coreCacheBytes, sharedCacheBytes / 2 / workers);
  }
  bool outgrowsCaches(int64_t outputBytes, int64_t workers, bool isReadLater) const {
    return outputBytes > workers * (isReadLater ? holdLimit(workers) : coreCacheBytes);
  }

  int64_t workersFor(int64_t elements) const {
    constexpr int64_t kMinElementsPerWorker = 8192;  // Less does not repay waking a thread.
    return std::clamp<int64_t>(elements / kMinElementsPerWorker, 1, threads);
  }
};

CpuDescription describeThisCpu(int threads);

}  // namespace nvfuser_bench::compiler
