// Reads the last steps of a forward attention's logits: their masks and their scale.
#pragma once

#include "fusions/compiler/ir/attention.h"

namespace nvfuser_bench::compiler {

// The node `after` multiplies or divides `before` by a positive constant.
struct Scaling {
  NodeId before;
  NodeId after;
};

// Finds the scaling of the logits, if only masks of -infinity follow it, as in where(isMasked,
// -infinity, scores * 0.125). A positive scale changes neither those masks nor which logit is
// largest, so it can be applied after both.
std::optional<Scaling> lastScaling(const Graph& graph, const Attention& attention);

// Finds `lengths` in where(lengths > position of the key, x, -infinity), if only scalings and other
// such masks follow that. Returns -1 otherwise.
NodeId findLengths(const Graph& graph, const Attention& attention);

}  // namespace nvfuser_bench::compiler
