#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Rewrites each sum that keeps the factors of a split axis, so that no value in it has only some of
// them.
Graph withSpreadFactors(const Graph& graph);

}  // namespace nvfuser_bench::compiler
