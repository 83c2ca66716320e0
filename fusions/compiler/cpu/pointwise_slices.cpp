// A pointwise kernel is usually one long slice. That is slow if small tensors cut it into short
// runs, as the statistics of a batch norm do with planes of 7x7: vectors are part empty, and each
// computes the channel's scale again. With a slice for each element of the small tensors, that work
// is done once, and a band of columns can fold the runs together.
#include "fusions/compiler/cpu/pointwise_slices.h"

namespace nvfuser_bench::compiler {

namespace {

// Shorter runs are packed or gathered, and longer ones fill their vectors.
constexpr int64_t kShortestFoldedRun = 9;
constexpr int64_t kLongestFoldedRun = 256;
// Spreading a slice's values over its columns costs about as much as one run.
constexpr int64_t kLeastRunsPerSlice = 8;

}  // namespace

std::optional<Axes> axesOfPointwiseSlices(const Program& program, const StagedKernel& kernel,
                                          const Loops& loops, const Extents& extents) {
  if (kernel.reduces() || kernel.partialSums() > 0 || kernel.hasLookups() ||
      loops.reduced.size() < 2) {
    return std::nullopt;
  }
  const Loop& run = loops.reduced.back();
  const Loop& across = loops.reduced.end()[-2];
  Axes kept;
  for (size_t index = 0; index < kernel.tensors.size(); ++index) {
    const KernelTensor& tensor = kernel.tensors[index];
    if (run.strides[index] == 0 && !tensor.written && !tensor.random) {
      kept = unionOf(kept, program.buffers[tensor.buffer].axes);
    } else if (run.strides[index] != 1 || across.strides[index] != run.extent) {
      return std::nullopt;
    }
  }
  const Axes within = without(kernel.domain, kept);
  const bool pays = run.extent >= kShortestFoldedRun && run.extent <= kLongestFoldedRun &&
                    extents.count(within) >= kLeastRunsPerSlice * run.extent;
  return pays && !kept.empty() ? std::optional(within) : std::nullopt;
}

}  // namespace nvfuser_bench::compiler
