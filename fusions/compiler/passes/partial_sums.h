#pragma once

#include <functional>

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Returns `graph` with its column sums split into partial sums and a final sum, or nothing if no
// column sum can join a kernel over rows.
std::optional<Graph> withPartialSums(const Graph& graph);

// True if a value that depends on `reduction` has other axes or is reduced again. Its kernel then
// has more to do after the reduction, as a norm has after its statistics.
bool isSweptAgain(const Graph& graph, NodeId reduction);

// For some sums, gives a node without operands that does a part of the sum.
using FirstStep = std::function<std::optional<Node>(NodeId sum)>;

// Has those sums add up the results of their first steps. Returns nothing if there are none.
std::optional<Graph> withSumsInTwoSteps(const Graph& graph, const FirstStep& firstStepOf);

}  // namespace nvfuser_bench::compiler
