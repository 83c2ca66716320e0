#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Returns `graph` with the maximum and the sum of each softmax or log-sum-exp taken in one sweep,
// or nothing if it has neither. Attention is left alone, since its kernel does that itself.
std::optional<Graph> withOnlineSums(const Graph& graph);

}  // namespace nvfuser_bench::compiler
