#pragma once

#include "baselines/tensors.h"
#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench {

// A reference for any graph: evaluates it node by node through ATen in float64, so autograd can
// differentiate it. With `noise`, each computed value gets a random relative error of that size, as
// if it had been rounded.
Tensors interpret(const compiler::Graph& graph, const Tensors& inputs, double noise = 0);

}  // namespace nvfuser_bench
