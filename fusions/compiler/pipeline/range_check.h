#pragma once

#include "fusions/compiler/codegen/spelling.h"
#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// Plans the kernel of a Segment::checks. In place of a workspace it takes one word, to which it
// writes any value that is out of range. Its first count is the size of the axis.
void planRangeCheck(const Program& program, const Segment& segment, const Extents& extents,
                    Language language, const std::vector<Layout>& buffers, KernelPlan& result);

}  // namespace nvfuser_bench::compiler
