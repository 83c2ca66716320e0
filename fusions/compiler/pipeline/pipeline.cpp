// Plans a lowered program for one set of input layouts. lower.cpp has the passes that come before,
// and kernel_planning.cpp runs these for each kernel:
//
//   stages -> loops -> schedule -> kernel_source     for a pointwise or reduction kernel
//   tiled -> schedule -> tiled_source                for a product or an attention
#include "fusions/compiler/pipeline/pipeline.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/passes/exact_comparisons.h"
#include "fusions/compiler/passes/view_layout.h"
#include "fusions/compiler/pipeline/kernel_planning.h"

namespace nvfuser_bench::compiler {

namespace {

// Why a form was declined.
struct Refusal {
  std::string reason;
  bool isAttention = false;
};

// A kernel that holds its rows reads them only once anyway. Without an online sum it can also keep
// its exponentials, where with one it must compute them twice. A band in a CPU's shared cache
// keeps none.
bool wastesOnlineSums(const Plan& plan) {
  std::vector<const KernelPlan*> online;
  for (const KernelPlan& kernel : plan.kernels) {
    if (anyOf(plan.program->segments[kernel.segment].reductions,
              [&](NodeId id) { return plan.program->graph[id].op == Op::OnlineSum; })) {
      online.push_back(&kernel);
    }
  }
  return !online.empty() && allOf(online, [](const KernelPlan* each) {
    const Schedule& own = each->schedule;
    return own.holdsSlice && !(own.holdsFarAway && own.tile == TileKind::Columns);
  });
}

// The segments in the order in which they get kernels. Those of a chunk loop come once for the
// chunks of full length, and once more if the last chunk is shorter.
std::vector<KernelPlan> unplannedKernels(const Program& program,
                                         const std::optional<Chunks>& chunks) {
  std::vector<KernelPlan> kernels;
  const auto add = [&](size_t first, size_t end, int64_t chunkLength) {
    for (size_t index = first; index < end; ++index) {
      kernels.emplace_back().segment = index;
      kernels.back().chunkLength = chunkLength;
    }
  };
  if (!chunks) {
    add(0, program.segments.size(), 0);
    return kernels;
  }
  const ChunkLoop& loop = program.chunkLoop.value();
  add(0, loop.first, 0);
  add(loop.first, loop.end, chunks->length);
  if (const int64_t rest = chunks->total % chunks->length; rest > 0) {
    add(loop.first, loop.end, rest);
  }
  add(loop.end, program.segments.size(), 0);
  return kernels;
}

std::variant<Plan, Refusal> planProgram(const Programs& programs, const std::vector<Layout>& inputs,
                                        const Target& target, const Selection& selection) {
  const Program& program = *programs.at(selection.form);
  Extents extents(program.graph, mapped(inputs, [](const Layout& input) { return input.sizes; }));
  for (const std::string& axis : program.shortAxes) {
    if (extents[axis] > kLargestExactFloat) {
      return Refusal{concat("'", axis, "' has more than 2^24 positions"), program.tilesAttention()};
    }
  }
  Plan result{programs[selection.form], inputs, {}, selection.form, chooseChunks(program, extents)};
  if (result.chunks) {
    extents.cutIntoChunks(result.chunks->axis, result.chunks->length);
  }
  for (size_t index = inputs.size(); index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    result.buffers.push_back(layoutInOrder(buffer, buffer.axes, extents));
  }
  result.kernels = unplannedKernels(program, result.chunks);
  for (size_t number = 0; number < result.kernels.size(); ++number) {
    KernelPlan& kernel = result.kernels[number];
    const Segment& segment = program.segments[kernel.segment];
    if (result.chunks) {
      extents.focusOn(kernel.chunkLength > 0 ? kernel.chunkLength : result.chunks->total);
    }
    layOutViews(program, extents, result.buffers);  // The last kernel may have chosen a layout.
    const std::vector<Layout> before =
        result.isLastChunk(kernel) ? result.buffers : std::vector<Layout>();
    kernel.decision.chosen = number < selection.choices.size() ? selection.choices[number] : 0;
    if (!planSegment(program, segment, extents, target, result.buffers, kernel)) {
      return Refusal{join(kernel.decision.declined, "; "), segment.attention.has_value()};
    }
    internalCheck(before.empty() || before == result.buffers, "two chunks differ in layout");
  }
  return result;
}

std::string describeShortfall(const std::vector<std::string>& untiled,
                              const std::vector<std::string>& unchunked) {
  std::vector<std::string> parts{
      untiled.empty() ? "" : "attention is not tiled: " + join(untiled, "; "),
      unchunked.empty() ? "" : "a product is stored whole: " + join(unchunked, "; ")};
  std::erase(parts, "");
  return join(parts, "; ");
}

}  // namespace

std::string Plan::label() const {
  std::vector<std::string> labels;
  for (const KernelPlan& kernel : kernels) {
    if (!isLastChunk(kernel)) {
      labels.push_back(kernel.schedule.label);
    }
  }
  return join(unionOf({}, labels), " + ",
              [&](const std::string& label) {
                const auto times = std::ranges::count(labels, label);
                return times > 1 ? concat(times, " x ", label) : label;
              }) +
         (chunks ? concat(" (in ", ceilDiv(chunks->total, chunks->length), " chunks)") : "") +
         (shortfall.empty() ? "" : concat(" (", shortfall, ')')) + (tuning ? " (autotuned)" : "");
}

Selection Plan::selection() const {
  return {form, mapped(kernels, [](const KernelPlan& each) { return each.decision.chosen; })};
}

std::vector<KernelPlan> Plan::generatedKernels() const {
  std::vector<KernelPlan> generated = kernels;
  std::erase_if(generated, [](const KernelPlan& kernel) { return kernel.isLibraryCall(); });
  return generated;
}

Plan plan(const Programs& programs, const std::vector<Layout>& inputs, const Target& target) {
  std::vector<std::string> untiled = programs.at(0)->missedAttention;
  auto declined = mapped(untiled, [](const std::string& why) { return "tiled attention: " + why; });
  for (size_t form = 0; form < programs.size(); ++form) {
    auto outcome = planProgram(programs, inputs, target, {form});
    if (const Plan* online = std::get_if<Plan>(&outcome);
        online != nullptr && wastesOnlineSums(*online)) {
      outcome = Refusal{"the rows are held, so a sweep less saves nothing"};
    }
    if (Plan* result = std::get_if<Plan>(&outcome)) {
      result->declined = std::move(declined);
      result->shortfall = describeShortfall(untiled, programs[form]->missedChunks);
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
