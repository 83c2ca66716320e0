// The sizes and strides of a case's inputs, without any memory.
#pragma once

#include "fusions/compiler/passes/layout.h"
#include "nvfuser_bench/benchmark.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

compiler::Extents extentsOf(const compiler::Graph& graph, const std::vector<Input>& inputs);

compiler::Layout layoutOf(const Input& input);

// Adds the incoming gradients of a backward pass. One of the first input's sizes is laid out, and
// varies, as that input does.
std::vector<Input> withGradients(const Operation& operation, std::vector<Input> inputs);

}  // namespace nvfuser_bench
