#include "fusions/compiler/pipeline/range_check.h"

#include "fusions/compiler/codegen/source_writer.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int kCheckThreads = 256;
constexpr int64_t kMostCheckBlocks = 1024;

std::string rangeCheckSource(const std::string& name, const Buffer& buffer, size_t keptLoops,
                             Language language) {
  SourceWriter out;
  out.line("#include \"fusions/compiler/", language == Language::Cuda ? "cuda" : "cpu",
           "/runtime/range_check", language == Language::Cuda ? ".cuh\"" : ".h\"");
  out.line();
  out.line("using namespace nvfuser_bench::runtime;");
  out.line();
  out.line("using Plan = RangeCheck<", elementType(buffer), ", ", keptLoops, ", ", kCheckThreads,
           ">;");
  out.line("NVFUSER_RANGE_CHECK(", name, ")");
  return out.text();
}

}  // namespace

void planRangeCheck(const Program& program, const Segment& segment, const Extents& extents,
                    Language language, const std::vector<Layout>& buffers, KernelPlan& result) {
  const IndexRange& range = segment.checks.value();
  const BufferId id = segment.loads.at(range.values);
  const Layout& layout = buffers[id];
  // Each loop past the first costs a division for every element.
  std::vector<Loop> loops;
  for (size_t dimension = 0; dimension < layout.sizes.size(); ++dimension) {
    if (layout.sizes[dimension] != 1) {
      appendMerging(loops, {layout.sizes[dimension], {layout.strides[dimension]}});
    }
  }
  if (loops.empty()) {
    loops.push_back({1, {0}});
  }
  const int64_t elements = tripCount(loops);
  Schedule& schedule = result.schedule;
  schedule = {.nest = {{loops.begin(), loops.end() - 1}, {}, loops.back()},
              .block = {kCheckThreads},
              .label = "range check"};
  if (elements > 0) {
    const int64_t blocks = std::min(ceilDiv(elements, kCheckThreads), kMostCheckBlocks);
    schedule.launches = {{{}, language == Language::Cuda ? blocks : 1}};
  }
  result.name = "fused_check_" + program.buffers[id].name;
  result.source = rangeCheckSource(result.name, program.buffers[id], loops.size() - 1, language);
  result.buffers = {id};
  const int64_t size = extents[range.axis];
  result.counts = {size, size + (range.isLength ? 1 : 0), range.ignored ? 1 : 0,
                   range.ignored.value_or(0)};
}

}  // namespace nvfuser_bench::compiler
