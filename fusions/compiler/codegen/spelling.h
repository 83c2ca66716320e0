// How generated source says a node.
#pragma once

#include "fusions/compiler/ir/graph.h"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::compiler {

enum class Language { Cpu, Cuda };

// For a constant, an elementwise node, or one of the `counts` that the kernel takes as arguments.
std::string spelling(const Graph& graph, NodeId id, const std::vector<NodeId>& counts,
                     Language language);

// The class of runtime/reduction_states.h that accumulates `reduction`.
const char* reductionState(Op reduction);

const char* spelling(runtime::Access access);

}  // namespace nvfuser_bench::compiler
