// The rules for the width of a band of columns, and for the runs that it takes at a time.
#pragma once

#include "fusions/compiler/cpu/choice.h"

namespace nvfuser_bench::compiler {

// An unaligned band streams its stores only from this width on. The partial cache lines at both
// ends of each run need ordinary stores, which would outweigh the gain on a narrower one.
constexpr int64_t kMinRealignedBytes = 2048;
// A run this short would leave most lanes empty. Gathering one element from each of many runs is
// faster.
constexpr int64_t kMaxGatheredRun = 8;

// Tiles of neighbouring slices, if those lie side by side in memory, or if their runs are so short
// that gathering pays. A worker can hold `holdLimit` bytes in the shared cache.
std::optional<CpuTiles> bandIfPossible(const StagedKernel& kernel, const Loops& loops,
                                       const CpuDescription& cpu, int64_t holdLimit,
                                       int64_t stepBytes);

// Cuts the slices into bands of equal width, of about `columns` elements at most, and sets the step
// to about `stepBytes`.
CpuTiles withBand(const StagedKernel& kernel, CpuTiles tiles, const CpuDescription& cpu,
                  int64_t columns, int64_t stepBytes);

// True for a kernel of one sweep that writes no full-size tensor.
bool onlyReads(const StagedKernel& kernel);

// True for a plain sum or a plain look-up. With no arithmetic in the way, the processor's own loads
// run far enough ahead, and a near prefetch only takes their place in its queue.
bool onlyMovesData(const StagedKernel& kernel);

// True for a plain sum in fp32. Over a band's many long runs, the processor's own prefetcher then
// keeps more lines in flight than a far prefetch does.
bool onlySumsFloats(const StagedKernel& kernel);

// True if the kernel's kept values repay a band that only the shared cache holds. A softmax's do
// not, since it has its online sums.
bool keepsValuesFarAway(const StagedKernel& kernel);

}  // namespace nvfuser_bench::compiler
