#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Every whole number up to this is a float32.
constexpr int64_t kLargestExactFloat = 1 << 24;

// The axes whose positions are compared with integers.
Axes comparedPositions(const Graph& graph);

// Makes the comparisons of integer tensors exact. Those with positions are left alone, unless
// `withPositions`: they are exact as long as the axis is no longer than kLargestExactFloat.
Graph withExactComparisons(const Graph& graph, bool withPositions);

}  // namespace nvfuser_bench::compiler
