// The IR as text, for --dump_kernels and for tests.
#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// For example "fp16[row, column]".
std::string printType(DataType dtype, const Axes& axes);

// For example "sum_1: fp32[row] = sum(x_0) over column".
std::string printNode(const Graph& graph, NodeId id);

// For example "require ids_1 below the size of word".
std::string printRange(const Graph& graph, const IndexRange& range);

// One line per node, then the outputs, updates and ranges.
std::string print(const Graph& graph);

}  // namespace nvfuser_bench::compiler
