// The loops of the two kernels that have stages but no slices: a scatter, and a transposing copy.
#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

// The kept loops and the inner one span the result. The outer loops span the terms, of which each
// place visits only those in its bucket. The last three tensors are the buckets.
struct ScatterKernel {
  const StagedKernel& staged;
  Loops loops;
  LoopNest nest;
};

// Also sets, in `buffers`, the layout of each tensor that the kernel writes.
ScatterKernel describeScatter(const Program& program, const Segment& segment,
                              const StagedKernel& kernel, const Extents& extents,
                              std::vector<Layout>& buffers);

// A pointwise kernel in which some tensors are contiguous along the inner loop, and others along
// the one outer loop. It works in tiles of both, and turns those others around on chip.
struct TransposingKernel {
  const StagedKernel& staged;
  const Loops& loops;
  LoopNest nest;
  std::vector<int> transposed;

  int64_t rows() const { return nest.outer[0].extent; }
  int64_t columns() const { return nest.inner.extent; }
};

// Returns nothing if the tensors agree, or if a tile would be mostly empty.
std::optional<TransposingKernel> describeTransposing(const StagedKernel& kernel,
                                                     const Loops& loops);

}  // namespace nvfuser_bench::compiler
