// Plans one kernel of a program: its stages, loops, schedule and source.
#pragma once

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// Fills in `result`, whose decision.chosen says which candidate to take, and sets the layouts of
// the buffers that the kernel writes. Returns false if there is no such candidate.
bool planSegment(const Program& program, const Segment& segment, Extents& extents,
                 const Target& target, std::vector<Layout>& buffers, KernelPlan& result);

}  // namespace nvfuser_bench::compiler
