#pragma once

#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

// The work that a graph asks for, however it is implemented.
struct Cost {
  int64_t bytesRead = 0;     // each input once
  int64_t bytesWritten = 0;  // each output and update once
  double flops = 0;

  int64_t bytes() const { return bytesRead + bytesWritten; }
};

// Counts one flop for each element of a pointwise result, one for each term of a reduction, and two
// for each term of a product.
double flopsOf(const Node& node, const Extents& extents);

// Reading one of the `freeInputs` counts no bytes.
Cost costOf(const Graph& graph, const Extents& extents, const std::vector<NodeId>& freeInputs = {});

}  // namespace nvfuser_bench::compiler
