// Turns named axes and strides into the few loops that a schedule walks.
#pragma once

#include <optional>

#include "fusions/compiler/passes/layout.h"
#include "fusions/compiler/passes/stages.h"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::compiler {

struct Loop {
  int64_t extent;
  Sizes strides;  // in elements, one for each tensor of the kernel
};

// The loops of a kernel in memory order, with neighbours merged wherever the strides allow.
struct Loops {
  std::vector<Loop> kept;
  std::vector<Loop> reduced;  // within a slice; in a pointwise kernel, these are all the loops
  bool innermostIsKept = false;
  Sizes alignments;  // one for each tensor
};

// The loops as a schedule arranges them. Each list has at least one loop. In a nest of rows the
// vector lanes run along a reduced loop, and in a nest of columns along a kept one. A run is one
// trip through the inner loop.
struct LoopNest {
  std::vector<Loop> kept;
  std::vector<Loop> outer;  // reduced; each of its positions starts a run
  Loop inner;               // reduced in a nest of rows, kept in a nest of columns
  int64_t fold = 1;         // columns: the number of adjacent columns in one slice
  int64_t copies = 1;       // columns: the number of short runs that are joined into one
  int64_t spareRuns = 0;    // columns: the short runs that are left over after joining

  std::vector<Loop> all() const;
  runtime::Access access(int tensor) const;
};

int64_t tripCount(const std::vector<Loop>& loops);

// Returns 0 if the buffer lacks the axis.
int64_t strideAlong(const Buffer& buffer, const Layout& layout, const std::string& axis);
// A dense layout for `buffer`. `order` lists the axes from outermost to innermost.
Layout layoutInOrder(const Buffer& buffer, const Axes& order, const Extents& extents);
// Appends `inner` to `loops`, or merges it into the last of them if every tensor's strides allow.
void appendMerging(std::vector<Loop>& loops, const Loop& inner);

// Also sets, in `buffers`, the layout of each new tensor that the kernel writes. It follows the
// order of the kernel's largest input, so a channels-last input gives a channels-last output.
Loops buildLoops(const Program& program, const StagedKernel& kernel, const Extents& extents,
                 std::vector<Layout>& buffers);

// The same for a given order of the axes, of which `reduced` make the second list of loops.
Loops loopsInOrder(const Axes& order, const Axes& reduced, const Program& program,
                   const StagedKernel& kernel, const Extents& extents,
                   std::vector<Layout>& buffers);

// The nest whose lanes run along the innermost reduced loop. Every kernel has one.
LoopNest asRows(const Loops& loops);

// The nest whose lanes run along the innermost kept loop, if the kernel can have one. With `folds`,
// a reduced loop that lies inside it in memory becomes part of the run, as the 7x7 plane of an NCHW
// channel does. The two loops must then be adjacent in every tensor.
std::optional<LoopNest> asColumns(const Loops& loops, const StagedKernel& kernel,
                                  bool folds = true);

// The nest whose lanes run along the innermost kept loop, however the tensors lie in memory.
LoopNest acrossSlices(const Loops& loops);

// Joins up to `copies` short runs of a nest of columns into one, where they lie end to end. Only a
// nest with one long loop of runs may leave some over.
LoopNest withRunsJoined(LoopNest nest, const StagedKernel& kernel, int64_t copies);

}  // namespace nvfuser_bench::compiler
