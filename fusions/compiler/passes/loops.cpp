// Turns a kernel's named axes into loops, once the strides of its inputs are known. It sorts the
// axes into memory order, drops those of size 1, and merges neighbours that every tensor steps
// through evenly. So a schedule sees a few loops whatever the rank, and needs no notion of NCHW or
// NHWC. For a batch norm over [batch 8, channel 32, height 7, width 7], with the strides of x:
//
//   NCHW: kept {32 by 49}, reduced {8 by 1568, 49 by 1}     the innermost loop is reduced
//   NHWC: kept {32 by 1},  reduced {392 by 32}              the innermost loop is kept
#include "fusions/compiler/passes/loops.h"

#include <numeric>

#include "base/algorithms.h"
#include "fusions/compiler/passes/view_layout.h"

namespace nvfuser_bench::compiler {

namespace {

// The kernel's axes from outermost to innermost. The input with the most distinct elements decides
// the order, since it costs most to read against its layout.
Axes memoryOrder(const Program& program, const StagedKernel& kernel, const Extents& extents,
                 const std::vector<Layout>& buffers) {
  Axes leading;
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.written || tensor.random || tensor.isIndex) {
      continue;
    }
    const auto stride = [&](const std::string& axis) {
      return strideAlong(program.buffers[tensor.buffer], buffers[tensor.buffer], axis);
    };
    Axes moving = kernel.domain;
    std::erase_if(moving, [&](const auto& axis) {
      return stride(axis) == 0 || extents.wholeCount({axis}) < 2;
    });
    std::stable_sort(moving.begin(), moving.end(),
                     [&](const auto& a, const auto& b) { return stride(a) > stride(b); });
    if (extents.wholeCount(moving) > extents.wholeCount(leading)) {
      leading = moving;
    }
  }
  Axes order = kernel.domain;
  size_t next = 0;
  for (std::string& axis : order) {
    if (contains(leading, axis)) {
      axis = leading[next++];
    }
  }
  return order;
}

// True if one step of `outer` moves `tensor` exactly as far as a whole trip through `inner`.
bool encloses(const Loop& outer, const Loop& inner, size_t tensor) {
  return outer.strides[tensor] == inner.strides[tensor] * inner.extent;
}

// A loop along which no tensor moves.
Loop stillLoop(const Loops& loops, int64_t extent) {
  return {extent, Sizes(loops.alignments.size(), 0)};
}

Loop takeInnermost(std::vector<Loop>& list, const Loops& loops) {
  if (list.empty()) {
    return stillLoop(loops, 1);
  }
  Loop innermost = list.back();
  list.pop_back();
  return innermost;
}

LoopNest padded(LoopNest nest, const Loops& loops) {
  for (auto* list : {&nest.kept, &nest.outer}) {
    if (list->empty()) {
      list->push_back(stillLoop(loops, 1));
    }
  }
  return nest;
}

}  // namespace

int64_t strideAlong(const Buffer& buffer, const Layout& layout, const std::string& axis) {
  return contains(buffer.axes, axis) ? layout.strides[indexOf(buffer.axes, axis)] : 0;
}

Layout layoutInOrder(const Buffer& buffer, const Axes& order, const Extents& extents) {
  std::vector<int> dimensions;
  for (const std::string& axis : order) {
    if (contains(buffer.axes, axis)) {
      dimensions.push_back(indexOf(buffer.axes, axis));
    }
  }
  return denseLayout(extents.storedSizes(buffer.axes, buffer.holdsOneChunk), dimensions);
}

void appendMerging(std::vector<Loop>& loops, const Loop& inner) {
  bool merges = !loops.empty();
  for (size_t tensor = 0; merges && tensor < inner.strides.size(); ++tensor) {
    merges = encloses(loops.back(), inner, tensor);
  }
  if (merges) {
    loops.back() = {loops.back().extent * inner.extent, inner.strides};
  } else {
    loops.push_back(inner);
  }
}

std::vector<Loop> LoopNest::all() const {
  std::vector<Loop> loops = kept;
  loops.insert(loops.end(), outer.begin(), outer.end());
  loops.push_back(inner);
  return loops;
}

runtime::Access LoopNest::access(int tensor) const {
  if (inner.strides[tensor] == fold || inner.extent * fold == 1) {
    return runtime::Access::Contiguous;
  }
  return inner.strides[tensor] == 0 ? runtime::Access::Repeated : runtime::Access::Strided;
}

int64_t tripCount(const std::vector<Loop>& loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) {
    count *= loop.extent;
  }
  return count;
}

Loops buildLoops(const Program& program, const StagedKernel& kernel, const Extents& extents,
                 std::vector<Layout>& buffers) {
  return loopsInOrder(memoryOrder(program, kernel, extents, buffers), kernel.elementAxes, program,
                      kernel, extents, buffers);
}

Loops loopsInOrder(const Axes& order, const Axes& reduced, const Program& program,
                   const StagedKernel& kernel, const Extents& extents,
                   std::vector<Layout>& buffers) {
  Loops loops;
  for (const KernelTensor& tensor : kernel.tensors) {
    const Buffer& buffer = program.buffers[tensor.buffer];
    if (tensor.random) {  // Numbered in its own axis order, so no layout changes a mask.
      buffers[tensor.buffer] = layoutInOrder(buffer, buffer.axes, extents);
    } else if (tensor.written && !program.isInput(tensor.buffer) && !buffer.view) {
      const Axes parts = without(buffer.axes, order);  // only partial sums have such an axis
      buffers[tensor.buffer] = layoutInOrder(buffer, unionOf(parts, order), extents);
    } else if (tensor.written && buffer.view && !buffer.view->start) {
      // This kernel alone writes the result of a merge, so it can choose that layout too.
      const BufferId base = buffer.view->base;
      buffers[base] = layoutInOrder(program.buffers[base], orderOfBase(buffer, order), extents);
      layOutViews(program, extents, buffers);
    }
    loops.alignments.push_back(buffers[tensor.buffer].alignment);
  }
  for (const std::string& axis : order) {
    if (extents[axis] == 1) {
      continue;
    }
    Loop loop{extents[axis], {}};
    for (const KernelTensor& tensor : kernel.tensors) {
      loop.strides.push_back(
          strideAlong(program.buffers[tensor.buffer], buffers[tensor.buffer], axis));
    }
    loops.innermostIsKept = !contains(reduced, axis);
    appendMerging(loops.innermostIsKept ? loops.kept : loops.reduced, loop);
  }
  // Kernels divide by every extent but the outermost of each list. So an empty tensor's extent of 0
  // is moved to the outermost loop.
  if (tripCount(loops.kept) == 0) {
    loops.kept = {stillLoop(loops, 0)};
    loops.innermostIsKept = false;
  }
  if (tripCount(loops.reduced) == 0) {
    loops.reduced = {stillLoop(loops, 0), stillLoop(loops, 1)};
    loops.innermostIsKept = false;
  }
  return loops;
}

LoopNest asRows(const Loops& loops) {
  LoopNest nest{loops.kept, loops.reduced, {}};
  nest.inner = takeInnermost(nest.outer, loops);
  return padded(nest, loops);
}

std::optional<LoopNest> asColumns(const Loops& loops, const StagedKernel& kernel, bool folds) {
  if (loops.kept.empty() || tripCount(loops.kept) * tripCount(loops.reduced) == 0 ||
      kernel.partialSums() > 0) {
    return std::nullopt;
  }
  LoopNest nest = acrossSlices(loops);
  if (folds && !loops.innermostIsKept) {
    const Loop folded = takeInnermost(nest.outer, loops);
    for (size_t tensor = 0; tensor < kernel.tensors.size(); ++tensor) {
      const bool adjacent = folded.strides[tensor] <= 1 && encloses(nest.inner, folded, tensor);
      if (kernel.tensors[tensor].perElement && !adjacent) {
        return std::nullopt;
      }
    }
    nest.fold = folded.extent;
  }
  return padded(nest, loops);
}

LoopNest acrossSlices(const Loops& loops) {
  LoopNest nest{loops.kept, loops.reduced, {}};
  nest.inner = takeInnermost(nest.kept, loops);
  return padded(nest, loops);
}

LoopNest withRunsJoined(LoopNest nest, const StagedKernel& kernel, int64_t copies) {
  Loop& runs = nest.outer.back();
  for (size_t tensor = 0; tensor < kernel.tensors.size(); ++tensor) {
    if (kernel.tensors[tensor].perElement && !encloses(runs, nest.inner, tensor)) {
      return nest;
    }
  }
  constexpr int64_t kLeastJoinedRuns = 8;
  const bool maySpare = nest.outer.size() == 1 && runs.extent >= kLeastJoinedRuns * copies;
  nest.copies = maySpare ? copies : std::gcd(copies, runs.extent);
  nest.spareRuns = runs.extent % nest.copies;
  runs.extent /= nest.copies;
  for (int64_t& stride : runs.strides) {
    stride *= nest.copies;
  }
  return nest;
}

}  // namespace nvfuser_bench::compiler
