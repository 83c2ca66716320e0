#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Drops dead nodes and nodes that change nothing, and merges equal ones.
Graph simplify(const Graph& graph);

}  // namespace nvfuser_bench::compiler
