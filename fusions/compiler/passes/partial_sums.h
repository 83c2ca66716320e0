#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Returns `graph` with its column sums split into partial sums and a final sum, or nothing if no
// column sum can join a kernel over rows.
std::optional<Graph> withPartialSums(const Graph& graph);

}  // namespace nvfuser_bench::compiler
