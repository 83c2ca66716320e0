#pragma once

#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench::compiler {

// Appends to `graph` the nodes that compute gradients. `seeds` pairs each output with its incoming
// gradient. Returns the gradient of each of `sources` that affects a seeded node.
std::map<NodeId, Value> appendAdjoints(const std::shared_ptr<Graph>& graph,
                                       const std::vector<NodeId>& sources,
                                       const std::vector<std::pair<NodeId, Value>>& seeds);

}  // namespace nvfuser_bench::compiler
