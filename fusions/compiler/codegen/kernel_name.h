#pragma once

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// The name that profilers show, such as fused_rows_y: the kind of schedule, and then what the
// kernel writes. It holds no node numbers, so it stays the same when other parts of the graph
// change.
std::string kernelName(const Program& program, const std::string& kind,
                       const std::vector<Store>& stores);

}  // namespace nvfuser_bench::compiler
