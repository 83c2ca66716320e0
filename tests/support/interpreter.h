#pragma once

#include "baselines/tensors.h"
#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench {

// A reference for any graph: evaluates it node by node through ATen in float64, so autograd can
// differentiate it.
Tensors interpret(const compiler::Graph& graph, const Tensors& inputs);

}  // namespace nvfuser_bench
