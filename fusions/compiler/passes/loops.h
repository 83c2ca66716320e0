// Turns named axes and strides into the few loops that a schedule walks.
#pragma once

#include <optional>

#include "fusions/compiler/passes/layout.h"
#include "fusions/compiler/passes/stages.h"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::compiler {

struct Loop {
  int64_t extent;
  Sizes strides;  // one for each tensor of the kernel
};

// The loops of a kernel in memory order, with neighbours merged wherever the strides allow.
struct Loops {
  std::vector<Loop> kept;
  std::vector<Loop> reduced;
  bool innermostIsKept = false;
  Sizes alignments;  // one for each tensor
};

// The form that kernels take their loops in. Every list has at least one loop.
struct LoopNest {
  std::vector<Loop> kept;
  std::vector<Loop> outer;  // reduced; each of its positions starts a run
  Loop inner;               // reduced in a nest of rows, kept in a nest of columns
  int64_t fold = 1;         // in a nest of columns: so many neighbours belong to one slice
  int64_t copies = 1;       // in a nest of columns: a run goes through the slices so many times

  std::vector<Loop> all() const;
  runtime::Access access(int tensor) const;
};

int64_t tripCount(const std::vector<Loop>& loops);

// Zero where the buffer lacks the axis.
int64_t strideAlong(const Buffer& buffer, const Layout& layout, const std::string& axis);
// Without gaps. `order` runs from outermost to innermost.
Layout layoutInOrder(const Buffer& buffer, const Axes& order, const Extents& extents);
// Makes one loop of `inner` and the last of `loops` where the strides allow.
void appendMerging(std::vector<Loop>& loops, const Loop& inner);

// Also gives a layout to each buffer that the kernel is first to write, in its largest input's
// order.
Loops buildLoops(const Program& program, const StagedKernel& kernel, const Extents& extents,
                 std::vector<Layout>& buffers);

// Lanes run along a reduced loop. Always possible.
LoopNest asRows(const Loops& loops);

// Lanes run along the innermost kept loop. If it `folds`, a reduced loop inside that becomes part
// of it, which needs the two to be adjacent in every tensor.
std::optional<LoopNest> asColumns(const Loops& loops, const StagedKernel& kernel,
                                  bool folds = true);

// Joins up to `copies` short runs of a nest of columns into one, where they lie end to end.
LoopNest withRunsJoined(LoopNest nest, const StagedKernel& kernel, int64_t copies);

}  // namespace nvfuser_bench::compiler
