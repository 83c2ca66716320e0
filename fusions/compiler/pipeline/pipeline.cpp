// Runs the passes in order, and joins them to the back ends. The work has two halves, so that what
// depends only on the graph is done once however many shapes it runs at.
//
//   lower(), once for a graph:
//     simplify -> contract -> simplify -> partial_sums -> segment
//   plan(), for each set of input layouts, kernel by kernel:
//     stages -> loops -> schedule -> kernel_source     for a pointwise or reduction kernel
//     tiled -> schedule -> tiled_source                for a product or an attention
//
// lower() cannot know which fusions will pay, so it returns several forms of the program. plan()
// takes the first for which every kernel gets a schedule. The backward pass of a layer norm, for
// example, has the forms "column sums within rows" and "plain". It gets the first with 8192 rows,
// and the second with 2.
#include "fusions/compiler/pipeline/pipeline.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/codegen/kernel_source.h"
#include "fusions/compiler/codegen/tiled_source.h"
#include "fusions/compiler/cpu/scheduler.h"
#include "fusions/compiler/cpu/tiled_scheduler.h"
#include "fusions/compiler/cuda/scheduler.h"
#include "fusions/compiler/cuda/tiled_scheduler.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/verifier.h"
#include "fusions/compiler/passes/contract.h"
#include "fusions/compiler/passes/missed_attention.h"
#include "fusions/compiler/passes/partial_sums.h"
#include "fusions/compiler/passes/segment.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/passes/view_layout.h"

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

// planTiled() and planKernel() fill in `result`, whose decision.chosen says which candidate to
// take. They return false if there is no such candidate.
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
  result.counts = mapped(kernel.counts, [&](NodeId count) {
    return extents.count(program.graph[count].get<CountedAxes>().axes);
  });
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
    result.loops = buildLoops(program, staged, extents, buffers);
    return decide(result.decision, target, staged.kept.empty() ? "" : " keeps-values", staged,
                  result.loops);
  };
  // The candidates that keep costly values between sweeps come first, then those that recompute
  // them.
  StagedKernel kernel = assignStages(program, segment, /*keepsValues=*/true);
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
  for (const KernelTensor& tensor : kernel.tensors) {
    result.buffers.push_back(tensor.buffer);
  }
  for (const NodeId count : kernel.counts) {
    result.counts.push_back(extents.count(program.graph[count].get<CountedAxes>().axes));
  }
  result.staged = std::move(kernel);
  return true;
}

// Why a kernel was declined.
struct Refusal {
  std::string reason;
  bool isAttention;
};

std::variant<Plan, Refusal> planProgram(const Programs& programs, const std::vector<Layout>& inputs,
                                        const Target& target, const Selection& selection) {
  const Program& program = *programs.at(selection.form);
  Extents extents(program.graph, mapped(inputs, [](const Layout& input) { return input.sizes; }));

  Plan result{programs[selection.form], inputs, {}, selection.form};
  for (size_t index = inputs.size(); index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    result.buffers.push_back(layoutInOrder(buffer, buffer.axes, extents));
  }
  for (const Segment& segment : program.segments) {
    layOutViews(program, extents, result.buffers);  // The last kernel may have chosen a layout.
    const size_t number = result.kernels.size();
    KernelPlan& kernel = result.kernels.emplace_back();
    kernel.decision.chosen = number < selection.choices.size() ? selection.choices[number] : 0;
    if (!(segment.isTiled()
              ? planTiled(program, segment, extents, target, result.buffers, kernel)
              : planKernel(program, segment, extents, target, result.buffers, kernel))) {
      return Refusal{join(kernel.decision.declined, "; "), segment.attention.has_value()};
    }
  }
  return result;
}

std::string describeForm(bool tilesAttention, bool fusesEpilogues, bool hasPartialSums) {
  std::vector<std::string> parts{tilesAttention ? "tiled attention" : "",
                                 fusesEpilogues ? "products with what follows them" : "",
                                 hasPartialSums ? "column sums within rows" : ""};
  std::erase(parts, "");
  return parts.empty() ? "plain" : join(parts, ", ");
}

Programs lowerGraph(const Graph& graph, const std::optional<Graph>& forward) {
  if (graph.results().empty()) {
    refuse("the fusion has no output");
  }
  verify(graph);
  const auto history =
      std::make_shared<GraphHistory>(GraphHistory{forward, graph, simplify(graph), {}});
  history->contracted = simplify(contract(history->simplified));
  const Graph& plain = history->contracted;
  std::vector<Graph> forms{plain};
  if (std::optional<Graph> form = withPartialSums(plain)) {
    forms.insert(forms.begin(), std::move(*form));
  }
  std::ranges::for_each(forms, verify);
  const auto choices = [](bool applies) {
    return applies ? std::vector{true, false} : std::vector{false};
  };
  const bool multiplies =
      anyOf(plain.nodes, [](const Node& node) { return node.op == Op::Product; });
  const auto missed = forward ? findMissedAttention(simplify(*forward), &plain)
                              : findMissedAttention(plain, nullptr);
  Programs programs;
  for (const bool tilesAttention : choices(!findAttention(plain).empty())) {
    for (const bool fusesEpilogues : choices(multiplies)) {
      for (const Graph& form : forms) {
        Program program = segment(form, {tilesAttention, fusesEpilogues});
        program.form = describeForm(tilesAttention, fusesEpilogues, &form != &forms.back());
        program.history = history;
        program.missedAttention =
            unionOf({}, mapped(missed, std::mem_fn(&MissedAttention::reason)));
        programs.push_back(std::make_shared<Program>(std::move(program)));
      }
    }
  }
  return programs;
}

}  // namespace

std::string Plan::label() const {
  const auto labels = mapped(kernels, [](const KernelPlan& each) { return each.schedule.label; });
  return join(unionOf({}, labels), " + ",
              [&](const std::string& label) {
                const auto times = std::ranges::count(labels, label);
                return times > 1 ? concat(times, " x ", label) : label;
              }) +
         (shortfall.empty() ? "" : concat(" (", shortfall, ')')) + (tuning ? " (autotuned)" : "");
}

Selection Plan::selection() const {
  return {form, mapped(kernels, [](const KernelPlan& each) { return each.decision.chosen; })};
}

std::vector<KernelPlan> Plan::generatedKernels() const {
  std::vector<KernelPlan> generated = kernels;
  std::erase_if(generated,
                [](const KernelPlan& kernel) { return kernel.libraryProduct.has_value(); });
  return generated;
}

Programs lower(const Graph& graph) { return lowerGraph(graph, std::nullopt); }

Programs lowerBackward(const Derivative& derivative) {
  return lowerGraph(derivative.backward, derivative.forward);
}

Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target) {
  std::vector<std::string> untiled = programs.at(0)->missedAttention;
  auto declined = mapped(untiled, [](const std::string& why) { return "tiled attention: " + why; });
  for (size_t form = 0; form < programs.size(); ++form) {
    auto outcome = planProgram(programs, inputs, target, {form});
    if (Plan* result = std::get_if<Plan>(&outcome)) {
      result->declined = std::move(declined);
      result->shortfall = untiled.empty() ? "" : "attention is not tiled: " + join(untiled, "; ");
      return std::move(*result);
    }
    const auto& [reason, isAttention] = std::get<Refusal>(outcome);
    declined.push_back(concat(programs[form]->form, ": ", reason));
    if (isAttention) {
      untiled = unionOf(untiled, {reason});
    }
  }
  throw std::logic_error("internal error: every schedule declined");
}

std::optional<Plan> plan(const Programs& programs, const std::vector<Layout>& inputs,
                         const Target& target, const Selection& selection) {
  auto outcome = planProgram(programs, inputs, target, selection);
  Plan* result = std::get_if<Plan>(&outcome);
  return result != nullptr ? std::optional(std::move(*result)) : std::nullopt;
}

}  // namespace nvfuser_bench::compiler
