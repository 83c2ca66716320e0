#pragma once

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// The fusions that not every device and layout has a kernel for. The pipeline segments a graph with
// and without each.
struct Strategy {
  bool tilesAttention = false;
  bool fusesEpilogues = false;  // a product's kernel also computes the pointwise nodes after it
  bool nestsSums = false;       // a sum over a part of a norm's slice joins the norm's kernel
};

// Cuts any graph into few kernels.
Program segment(const Graph& graph, const Strategy& strategy = {});

}  // namespace nvfuser_bench::compiler
