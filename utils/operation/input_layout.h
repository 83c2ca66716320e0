// Computes the sizes and strides of a case's inputs without allocating them.
#pragma once

#include "fusions/compiler/passes/layout.h"
#include "nvfuser_bench/benchmark.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

// Refuses sizes that the graph cannot take, and generators that could give an index or a length out
// of range.
compiler::Extents extentsOf(const compiler::Graph& graph, const std::vector<Input>& inputs);

compiler::Layout layoutOf(const Input& input);

// Appends the incoming gradients of a backward pass. A gradient with the first input's sizes also
// gets that input's layout and varying dimension.
std::vector<Input> withGradients(const Operation& operation, std::vector<Input> inputs);

}  // namespace nvfuser_bench
