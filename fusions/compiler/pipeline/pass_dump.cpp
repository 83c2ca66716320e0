#include "fusions/compiler/pipeline/pass_dump.h"

#include "base/errors.h"
#include "base/files.h"
#include "fusions/compiler/ir/printer.h"
#include "fusions/compiler/passes/program_printer.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr const char* kFusionHeading =
    R"(# The graph that the setup function built. A line is `name_number: type[axes] = operator(operands)`.
# Outputs named saved_* are what differentiation added for the backward pass.
)";
constexpr const char* kDifferentiateHeading =
    R"(# After differentiate: the backward graph, which the later files follow. It takes the gradients of
# the outputs (grad_*) and values of the forward pass, and gives the gradients of the inputs.
)";
constexpr const char* kSimplifyHeading =
    R"(# After simplify: unused nodes and nodes that change nothing are gone, and equal ones are merged.
# The nodes are numbered anew.
)";
constexpr const char* kContractHeading =
    R"(# After contract, and simplify again: a * b + c has become fma(a, b, c).
)";
constexpr const char* kPartialSumsHeading =
    R"(# After partial_sums: a sum over rows has become a partial_sum, which the kernel that reduces each
# row computes on its way, and a small sum over its parts.
)";
constexpr const char* kNoPartialSumsHeading =
    R"(# This plan has no partial sums, so the graph is that of 4_contract.ir. If a schedule declined
# them, the .schedules file says why.
)";
constexpr const char* kOtherFormHeading =
    R"(# This plan has no partial sums, but its form changes the graph in another way, such as an online
# sum. The .schedules file names the form.
)";
constexpr const char* kSegmentHeading =
    R"(# After segment: the graph is cut into kernels, which run in this order. Buffers are the tensors in
# memory. A pointwise node can appear in several kernels, since each computes it again.
)";
constexpr const char* kStagesHeading =
    R"(# After stages: the order of work within each kernel. A slice is the elements that are reduced
# together. Each stage sweeps over it once, and can use the reductions of the stages before it.
)";
constexpr const char* kLoopsHeading =
    R"(# After loops, or after tiled for a matrix kernel: each buffer's layout, and each kernel's loops.
# Neighbouring axes are merged where the strides allow. Strides count elements, and a tensor that a
# loop does not list stays in place along it.
)";

std::string printLibraryProduct(const ProductAxes& axes) {
  return concat("  batch [", join(axes.batch, ", "), "], rows [", join(axes.rows, ", "),
                "], columns [", join(axes.columns, ", "), "], depth [", join(axes.depth, ", "),
                "]\n");
}

std::string printLoops(const Program& program, const Segment& segment, const KernelPlan& kernel) {
  if (kernel.libraryProduct) {
    return printLibraryProduct(*kernel.libraryProduct);
  }
  std::string text;
  const auto add = [&](const char* role, const std::vector<Loop>& loops) {
    for (const Loop& loop : loops) {
      text += printLoop(program, kernel.buffers, role, loop);
    }
  };
  const LoopNest& nest = kernel.schedule.nest;
  if (segment.attention) {
    add("batch", nest.kept);
    add("head size of q and k", {nest.outer.at(0)});
    add("head size of v", {nest.outer.at(1)});
    add("queries", {nest.outer.at(2)});
    add("keys", {nest.inner});
  } else if (segment.product) {
    add("batch", nest.kept);
    add("depth", {nest.outer.at(0)});
    add("rows", {nest.outer.at(1)});
    add("columns", {nest.inner});
  } else {
    add("across slices", kernel.loops.kept);
    add("within a slice", kernel.loops.reduced);
  }
  return text;
}

// A paragraph for each kernel: its number and name, and then what `describe` says of it.
template <class Describe>
std::string printKernels(const Plan& plan, Describe describe) {
  std::string text;
  for (size_t index = 0; index < plan.kernels.size(); ++index) {
    const KernelPlan& kernel = plan.kernels[index];
    text += concat("\nkernel ", index, ": ",
                   kernel.isLibraryCall() ? kernel.schedule.label : kernel.name, '\n',
                   describe(plan.program->segments[kernel.segment], kernel));
  }
  return text;
}

}  // namespace

void dumpPasses(const Plan& plan, const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    refuse("--dump_kernels: cannot create ", folder, ": ", error.message());
  }
  const auto writeGraph = [&](const char* file, const char* heading, const Graph& graph) {
    writeFile(folder / file, concat(heading, '\n', print(graph)));
  };
  const Program& program = *plan.program;
  const GraphHistory& history = *program.history;
  writeGraph("1_fusion.ir", kFusionHeading, history.forward.value_or(history.given));
  if (history.forward) {
    writeGraph("2_differentiate.ir", kDifferentiateHeading, history.given);
  }
  writeGraph("3_simplify.ir", kSimplifyHeading, history.simplified);
  writeGraph("4_contract.ir", kContractHeading, history.contracted);
  const bool hasPartialSums =
      anyOf(program.graph.nodes, [](const Node& node) { return node.op == Op::PartialSum; });
  const bool isRewritten = print(program.graph) != print(history.contracted);
  writeGraph("5_partial_sums.ir",
             hasPartialSums ? kPartialSumsHeading
             : isRewritten  ? kOtherFormHeading
                            : kNoPartialSumsHeading,
             program.graph);

  const auto work = [&](const Segment& segment, const KernelPlan& /*kernel*/) {
    return printSegment(program, segment);
  };
  const auto stages = [&](const Segment& segment, const KernelPlan& kernel) {
    return segment.isTiled()      ? "  multiplies matrices, so it has no stages\n"
           : !segment.hasStages() ? "  only reads indices, so it has no stages\n"
                                  : printStages(program, kernel.staged);
  };
  const auto loops = [&](const Segment& segment, const KernelPlan& kernel) {
    return printLoops(program, segment, kernel);
  };
  writeFile(folder / "6_segment.txt", concat(kSegmentHeading, "\nbuffers\n", printBuffers(program),
                                             printKernels(plan, work)));
  writeFile(folder / "7_stages.txt", concat(kStagesHeading, printKernels(plan, stages)));
  writeFile(folder / "8_loops.txt",
            concat(kLoopsHeading, "\nbuffers\n", printLayouts(program, plan.buffers),
                   printKernels(plan, loops)));
}

}  // namespace nvfuser_bench::compiler
