// Gives each axis of an attention its role: batch, group, query, key or head size.
#pragma once

#include "fusions/compiler/ir/attention.h"

namespace nvfuser_bench::compiler {

// Given the scores and the key axis, tells q from k and names the other axes. `steps` are the nodes
// that turn the scores into weights. Returns what is wrong with the axes, or an empty string.
std::string splitOperands(const Graph& graph, Attention& attention,
                          const std::vector<NodeId>& steps);

// True if `id` has exactly its batch axes, the `rows` and the `columns`. The rows are the queries
// or the keys.
bool isMatrix(const Graph& graph, NodeId id, const Attention& attention, const std::string& rows,
              const std::string& columns);

// Records `v`, and as valueDim its one axis that the scores lack. False if it has other axes.
bool takeValues(const Graph& graph, Attention& attention, NodeId v);

}  // namespace nvfuser_bench::compiler
