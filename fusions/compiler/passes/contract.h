#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Turns a * b + c into a fused multiply-add. A multiplication that is left without a user stays in
// the graph until the next simplify().
Graph contract(Graph graph);

}  // namespace nvfuser_bench::compiler
