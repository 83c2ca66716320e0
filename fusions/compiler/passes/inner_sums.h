#pragma once

#include <optional>

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Returns nothing if no sum shares some, but not all, of its axes with a norm's reduction.
std::optional<Graph> withInnerSums(const Graph& graph);

// A reduction whose slices contain those of `sum`, so that its kernel can take the sum too.
std::optional<NodeId> enclosingReduction(const Graph& graph, NodeId sum);

}  // namespace nvfuser_bench::compiler
