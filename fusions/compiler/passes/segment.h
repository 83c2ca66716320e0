#pragma once

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// What a device may have no kernel for.
struct Strategy {
  bool tilesAttention = false;
  bool fusesEpilogues = false;  // a product's kernel also computes what follows from each element
};

// Cuts any graph into few kernels. Reductions over the same axes of the same domain share one, and
// each result joins a kernel that already walks its axes. Pointwise nodes are computed again
// wherever they are needed, unless a product has them in memory anyway.
Program segment(const Graph& graph, const Strategy& strategy = {});

}  // namespace nvfuser_bench::compiler
