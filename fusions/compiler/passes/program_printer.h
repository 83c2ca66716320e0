// What the segment, stages and loops passes make, as text for --dump_kernels.
#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

// One line per buffer, with its type and its role: input, output, temporary, view and so on.
std::string printBuffers(const Program& program);

// One line per buffer, with its sizes and strides.
std::string printLayouts(const Program& program, const std::vector<Layout>& layouts);

// What one kernel loads, computes and stores.
std::string printSegment(const Program& program, const Segment& segment);

// The same work, stage by stage.
std::string printStages(const Program& program, const StagedKernel& kernel);

// One line: the loop's role and extent, and the stride of each tensor that moves along it.
// `tensors` gives the buffer behind each of the loop's strides.
std::string printLoop(const Program& program, const std::vector<BufferId>& tensors,
                      const std::string& role, const Loop& loop);

}  // namespace nvfuser_bench::compiler
