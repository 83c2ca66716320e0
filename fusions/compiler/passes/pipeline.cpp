#include "fusions/compiler/passes/pipeline.h"

#include <numeric>

#include "fusions/compiler/codegen/kernel_source.h"
#include "fusions/compiler/codegen/tiled_source.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cpu/tiled_scheduler.h"
#include "fusions/compiler/cuda/scheduler.h"
#include "fusions/compiler/cuda/tiled_scheduler.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/verifier.h"
#include "fusions/compiler/passes/contract.h"
#include "fusions/compiler/passes/partial_sums.h"
#include "fusions/compiler/passes/segment.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/errors.h"

namespace nvfuser_bench::compiler {

namespace {

Language languageOf(const Target& target) {
  return std::holds_alternative<GpuDescription>(target) ? Language::Cuda : Language::Cpu;
}

std::optional<KernelPlan> planTiled(const Program& program, const Segment& segment,
                                    const Extents& extents, const Target& target,
                                    std::vector<Layout>& buffers) {
  const TiledKernel kernel = describeTiled(program, segment, extents, buffers);
  KernelPlan result;
  result.buffers = mapped(kernel.tensors, [](const TiledTensor& tensor) { return tensor.buffer; });
  const auto chosen =
      std::visit([&](const auto& device) { return schedule(kernel, device); }, target);
  if (!chosen) {
    if (segment.stores.size() > 1 || segment.stores[0].value != segment.product) {
      return std::nullopt;
    }
    result.libraryProduct = kernel.axes;
    result.schedule.label =
        languageOf(target) == Language::Cuda ? "product (cuBLAS)" : "product (ATen)";
    return result;
  }
  result.schedule = *chosen;
  result.name = kernelName(program, kernel);
  result.source = kernelSource(program, kernel, result.schedule, languageOf(target));
  result.counts =
      mapped(kernel.counts, [&](NodeId count) { return extents.count(program.graph[count].over); });
  if (segment.attention) {
    const Band band = bandOf(program.graph, *segment.attention, extents);
    result.counts.insert(result.counts.end(), {band.lowest, band.highest});
    if (band.lowest > 1 - kernel.rows() || band.highest < kernel.columns() - 1) {
      result.schedule.label += ", banded";
    }
  }
  return result;
}

std::optional<KernelPlan> planKernel(const Program& program, const Segment& segment,
                                     Extents& extents, const Target& target,
                                     std::vector<Layout>& buffers) {
  StagedKernel kernel;
  std::optional<Schedule> chosen;
  for (const bool keepsValues : {true, false}) {
    kernel = assignStages(program, segment, keepsValues);
    const Loops loops = buildLoops(program, kernel, extents, buffers);
    chosen =
        std::visit([&](const auto& device) { return schedule(kernel, loops, device); }, target);
    if (kernel.kept.empty() || (chosen && chosen->holdsSlice)) {
      break;
    }
  }
  if (!chosen) {
    return std::nullopt;
  }
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.partialSums) {
      if (!extents.setParts(program.buffers[tensor.buffer].axes[0], chosen->parts)) {
        return std::nullopt;
      }
      buffers[tensor.buffer].sizes[0] = chosen->parts;
    }
  }

  KernelPlan result;
  result.schedule = *chosen;
  result.name = kernelName(program, kernel, result.schedule);
  result.source = kernelSource(program, kernel, result.schedule, languageOf(target));
  for (const KernelTensor& tensor : kernel.tensors) {
    result.buffers.push_back(tensor.buffer);
  }
  for (const NodeId count : kernel.counts) {
    result.counts.push_back(extents.count(program.graph[count].over));
  }
  return result;
}

void layOutViews(const Program& program, std::vector<Layout>& buffers) {
  for (size_t index = 0; index < buffers.size(); ++index) {
    const std::optional<View>& view = program.buffers[index].view;
    if (!view) {
      continue;
    }
    const Buffer& base = program.buffers[view->base];
    const Layout& whole = buffers[view->base];
    const auto stride = [&](const std::string& axis) { return strideAlong(base, whole, axis); };
    Layout& layout = buffers[index];
    layout.strides = mapped(view->axes, stride);
    for (const std::string& axis : without(base.axes, view->axes)) {
      layout.offset = view->part * stride(axis);
    }
    layout.alignment = std::gcd(whole.alignment, layout.offset * info(base.dtype).bytes);
  }
}

std::optional<Plan> planProgram(const std::shared_ptr<const Program>& program,
                                const std::vector<Layout>& inputs, const Target& target) {
  Extents extents(program->graph, mapped(inputs, [](const Layout& input) { return input.sizes; }));

  Plan result{program, inputs, {}};
  for (size_t index = inputs.size(); index < program->buffers.size(); ++index) {
    const Buffer& buffer = program->buffers[index];
    result.buffers.push_back(layoutInOrder(buffer, buffer.axes, extents));
  }
  for (const Segment& segment : program->segments) {
    layOutViews(*program, result.buffers);
    auto kernel = segment.isTiled()
                      ? planTiled(*program, segment, extents, target, result.buffers)
                      : planKernel(*program, segment, extents, target, result.buffers);
    if (!kernel) {
      return std::nullopt;
    }
    result.kernels.push_back(std::move(*kernel));
  }
  return result;
}

}  // namespace

std::string Plan::label() const {
  const auto labels = mapped(kernels, [](const KernelPlan& each) { return each.schedule.label; });
  return join(unionOf({}, labels), " + ",
              [&](const std::string& label) {
                const auto times = std::ranges::count(labels, label);
                return times > 1 ? concat(times, " x ", label) : label;
              }) +
         (isTuned ? " (autotuned)" : "");
}

std::vector<KernelPlan> Plan::generatedKernels() const {
  std::vector<KernelPlan> generated = kernels;
  std::erase_if(generated,
                [](const KernelPlan& kernel) { return kernel.libraryProduct.has_value(); });
  return generated;
}

Programs lower(const Graph& graph) {
  if (graph.results().empty()) {
    refuse("the fusion has no output");
  }
  verify(graph);
  const Graph simplified = simplify(contract(simplify(graph)));
  std::vector<Graph> forms{simplified};
  if (std::optional<Graph> form = withPartialSums(simplified)) {
    forms.insert(forms.begin(), std::move(*form));
  }
  std::ranges::for_each(forms, verify);
  const auto choices = [](bool applies) {
    return applies ? std::vector{true, false} : std::vector{false};
  };
  const bool multiplies =
      anyOf(simplified.nodes, [](const Node& node) { return node.op == Op::Product; });
  Programs programs;
  for (const bool tilesAttention : choices(!findAttention(simplified).empty())) {
    for (const bool fusesEpilogues : choices(multiplies)) {
      for (const Graph& form : forms) {
        programs.push_back(
            std::make_shared<Program>(segment(form, {tilesAttention, fusesEpilogues})));
      }
    }
  }
  return programs;
}

Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target) {
  for (const auto& program : programs) {
    if (std::optional<Plan> result = planProgram(program, inputs, target)) {
      return std::move(*result);
    }
  }
  throw std::logic_error("internal error: every schedule declined");
}

}  // namespace nvfuser_bench::compiler
