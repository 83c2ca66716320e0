#include "fusions/compiler/passes/special_nests.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int64_t kLeastTransposedExtent = 16;
// Each needs a tile of its own on chip.
constexpr size_t kMostTransposed = 3;

}  // namespace

ScatterKernel describeScatter(const Program& program, const Segment& segment,
                              const StagedKernel& kernel, const Extents& extents,
                              std::vector<Layout>& buffers) {
  const Buckets& buckets = segment.scatters.value();
  const Axes& summed = program.graph[buckets.scatter].get<Scattering>().summed;
  // The domain is the result's axes and then the summed ones, in the order that numbers the terms.
  const Loops loops = loopsInOrder(segment.domain, summed, program, kernel, extents, buffers);
  const Loop still{1, Sizes(kernel.tensors.size(), 0)};
  LoopNest nest{loops.kept, loops.reduced, still};
  // Lanes can run only along a loop whose elements share their bucket.
  const size_t begins = kernel.tensors.size() - 3;
  if (!nest.kept.empty() && nest.kept.back().strides[begins] == 0 && nest.kept.back().extent > 0) {
    nest.inner = nest.kept.back();
    nest.kept.pop_back();
  }
  for (std::vector<Loop>* list : {&nest.kept, &nest.outer}) {
    if (list->empty()) {
      list->push_back(still);
    }
  }
  return {kernel, loops, nest};
}

std::optional<TransposingKernel> describeTransposing(const StagedKernel& kernel,
                                                     const Loops& loops) {
  if (kernel.reduces() || kernel.hasLookups() || kernel.partialSums() > 0 || !loops.kept.empty() ||
      loops.reduced.empty() || loops.reduced.back().extent < kLeastTransposedExtent) {
    return std::nullopt;
  }
  std::vector<Loop> outside = loops.reduced;
  const Loop inner = outside.back();
  outside.pop_back();
  for (auto rows = outside.begin(); rows != outside.end(); ++rows) {
    std::vector<int> transposed;
    for (int index = 0; index < std::ssize(kernel.tensors); ++index) {
      if (kernel.tensors[index].isLarge() && rows->strides[index] == 1 &&
          inner.strides[index] > 1) {
        transposed.push_back(index);
      }
    }
    if (!transposed.empty() && transposed.size() <= kMostTransposed &&
        rows->extent >= kLeastTransposedExtent) {
      LoopNest nest{{}, {*rows}, inner};
      outside.erase(rows);
      nest.kept =
          outside.empty() ? std::vector<Loop>{{1, Sizes(kernel.tensors.size(), 0)}} : outside;
      return TransposingKernel{kernel, loops, nest, transposed};
    }
  }
  return std::nullopt;
}

}  // namespace nvfuser_bench::compiler
