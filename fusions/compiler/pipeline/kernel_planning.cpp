#include "fusions/compiler/pipeline/kernel_planning.h"

#include "fusions/compiler/codegen/kernel_source.h"
#include "fusions/compiler/codegen/tiled_source.h"
#include "fusions/compiler/cpu/pointwise_slices.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cpu/special_schedulers.h"
#include "fusions/compiler/cpu/tiled_scheduler.h"
#include "fusions/compiler/cuda/scheduler.h"
#include "fusions/compiler/cuda/special_schedulers.h"
#include "fusions/compiler/cuda/tiled_scheduler.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/pipeline/range_check.h"

namespace nvfuser_bench::compiler {

namespace {

Language languageOf(const Target& target) {
  return std::holds_alternative<GpuDescription>(target) ? Language::Cuda : Language::Cpu;
}

// Appends the candidates of the target's scheduler to `decision`, each described with `remark`.
// Returns the schedule of the chosen candidate, if that is one of these.
template <class... Kernel>
std::optional<Schedule> decide(Decision& decision, const Target& target, const char* remark,
                               const Kernel&... kernel) {
  const auto onDevice = [&](const auto& device) -> std::optional<Schedule> {
    const auto offered = candidates(kernel..., device);
    const size_t first = decision.candidates.size();
    for (const auto& choice : offered.choices) {
      decision.candidates.push_back(describe(choice) + remark);
    }
    decision.declined = unionOf(decision.declined, offered.declined);
    if (decision.chosen < first || decision.chosen >= decision.candidates.size()) {
      return std::nullopt;
    }
    return apply(offered.choices[decision.chosen - first], kernel..., device);
  };
  return std::visit(onDevice, target);
}

Sizes valuesOfCounts(const Graph& graph, const std::vector<NodeId>& counts,
                     const Extents& extents) {
  return mapped(counts, [&](NodeId count) {
    return extents.wholeCount(graph[count].get<CountedAxes>().axes);
  });
}

bool planTiled(const Program& program, const Segment& segment, const Extents& extents,
               const Target& target, std::vector<Layout>& buffers, KernelPlan& result) {
  const TiledKernel kernel = describeTiled(program, segment, extents, buffers);
  result.buffers = mapped(kernel.tensors, [](const TiledTensor& tensor) { return tensor.buffer; });
  const std::optional<Schedule> chosen = decide(result.decision, target, "", kernel);
  const char* library =
      languageOf(target) == Language::Cuda ? "product (cuBLAS)" : "product (ATen)";
  // The library can take a product only if nothing is fused after it. It is the last candidate.
  if (segment.stores.size() == 1 && segment.stores[0].value == segment.product) {
    result.decision.candidates.emplace_back(library);
  }
  if (!chosen) {
    result.libraryProduct = kernel.axes;
    result.schedule.label = library;
    return result.decision.chosen < result.decision.candidates.size();
  }
  result.schedule = *chosen;
  result.name = kernelName(program, kernel);
  result.source = kernelSource(program, kernel, result.schedule, languageOf(target));
  result.counts = valuesOfCounts(program.graph, kernel.counts, extents);
  if (segment.attention) {
    const Band band = bandOf(program.graph, *segment.attention, extents);
    result.counts.insert(result.counts.end(), {band.lowest, band.highest});
    if (band.lowest > 1 - kernel.rows() || band.highest < kernel.columns() - 1) {
      result.schedule.label += ", banded";
    }
  }
  return true;
}

bool planKernel(const Program& program, const Segment& segment, Extents& extents,
                const Target& target, std::vector<Layout>& buffers, KernelPlan& result) {
  const auto decideFor = [&](const StagedKernel& staged) {
    if (segment.scatters) {
      const ScatterKernel scatter = describeScatter(program, segment, staged, extents, buffers);
      result.loops = scatter.loops;
      return decide(result.decision, target, "", scatter);
    }
    result.loops = buildLoops(program, staged, extents, buffers);
    const std::optional<TransposingKernel> transposing = describeTransposing(staged, result.loops);
    const auto inTiles =
        transposing ? decide(result.decision, target, "", *transposing) : std::nullopt;
    const auto inSlices = decide(result.decision, target,
                                 staged.kept.empty() ? "" : " keeps-values", staged, result.loops);
    return inTiles ? inTiles : inSlices;
  };
  // The candidates that keep costly values between sweeps come first, then those that recompute
  // them.
  StagedKernel kernel = assignStages(program, segment, /*keepsValues=*/!segment.scatters);
  if (kernel.hasInnerSums() && (languageOf(target) == Language::Cuda || !kernel.reduces())) {
    result.decision.declined.emplace_back("inner sums need a CPU's reduction to join");
    return false;
  }
  if (languageOf(target) == Language::Cpu && segment.reduced.empty() && !segment.scatters) {
    const Loops loops = buildLoops(program, kernel, extents, buffers);
    if (const auto axes = axesOfPointwiseSlices(program, kernel, loops, extents)) {
      Segment sliced = segment;
      sliced.reduced = *axes;
      kernel = assignStages(program, sliced, /*keepsValues=*/false);
    }
  }
  std::optional<Schedule> chosen = decideFor(kernel);
  if (!kernel.kept.empty()) {
    StagedKernel recomputing = assignStages(program, segment, /*keepsValues=*/false);
    if (std::optional<Schedule> other = decideFor(recomputing)) {
      chosen = std::move(other);
      kernel = std::move(recomputing);
    }
  }
  if (!chosen) {
    return false;
  }
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.partialSums) {
      if (!extents.setParts(program.buffers[tensor.buffer].axes[0], chosen->parts)) {
        result.decision.declined.emplace_back("two kernels cut their column sums into other parts");
        return false;
      }
      buffers[tensor.buffer].sizes[0] = chosen->parts;
    }
  }

  result.schedule = *chosen;
  result.name = kernelName(program, kernel, result.schedule);
  result.source = kernelSource(program, kernel, result.schedule, languageOf(target));
  result.counts = valuesOfCounts(program.graph, kernel.counts, extents);
  for (const KernelTensor& tensor : kernel.tensors) {
    result.buffers.push_back(tensor.buffer);
    if (const Buffer& buffer = program.buffers[tensor.buffer]; tensor.lookup) {
      const BufferId table = buffer.view->base;
      result.counts.push_back(extents[buffer.lookup->axis]);
      result.counts.push_back(
          strideAlong(program.buffers[table], buffers[table], buffer.lookup->axis));
    }
  }
  result.staged = std::move(kernel);
  return true;
}

}  // namespace

bool planSegment(const Program& program, const Segment& segment, Extents& extents,
                 const Target& target, std::vector<Layout>& buffers, KernelPlan& result) {
  if (segment.isTiled()) {
    return planTiled(program, segment, extents, target, buffers, result);
  }
  if (segment.hasStages()) {
    return planKernel(program, segment, extents, target, buffers, result);
  }
  if (const std::optional<Buckets>& buckets = segment.sorts) {
    result.librarySort = buckets;
    result.buffers = {buckets->indices, buckets->begins, buckets->ends, buckets->members};
    result.schedule.label = "index sort";
  } else {
    planRangeCheck(program, segment, extents, languageOf(target), buffers, result);
  }
  result.decision.candidates = {result.schedule.label};
  return result.decision.chosen == 0;
}

}  // namespace nvfuser_bench::compiler
