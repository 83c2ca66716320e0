// The C++ expression for each kind of node in generated source.
#pragma once

#include "fusions/compiler/passes/program.h"
#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::compiler {

enum class Language { Cpu, Cuda };

// The expression for a constant, an elementwise node, or one of the `counts` that the kernel takes
// as arguments. Operands appear by their identifiers.
std::string spelling(const Graph& graph, NodeId id, const std::vector<NodeId>& counts,
                     Language language);

// The class of runtime/reduction_states.h that accumulates `reduction`.
const char* reductionState(Op reduction);

// The type in which a kernel loads or stores the buffer's elements.
std::string elementType(const Buffer& buffer);

const char* spelling(runtime::Access access);

}  // namespace nvfuser_bench::compiler
