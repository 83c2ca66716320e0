#pragma once

#include "base/algorithms.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench::compiler {

// Copies a simplified graph node by node. replace(id, copyOf) may return a value to stand for node
// `id`, which it builds in the public language from copyOf(an earlier node). Returns nothing if it
// replaces no node.
template <class Replace>
std::optional<Graph> rewritten(const Graph& graph, Replace replace) {
  const auto result = std::make_shared<Graph>(graph);
  result->nodes.clear();
  std::vector<NodeId> renamed;
  const auto copyOf = [&](NodeId id) { return GraphAccess::value(result, renamed[id]); };
  bool hasChanged = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::optional<Value> value = replace(id, copyOf)) {
      renamed.push_back(GraphAccess::node(result, *value));
      hasChanged = true;
    } else {
      Node node = graph[id];
      node.operands = mapped(node.operands, [&](NodeId operand) { return renamed[operand]; });
      renamed.push_back(result->add(std::move(node)));
    }
  }
  result->renameSignature(renamed);
  return hasChanged ? std::optional(*result) : std::nullopt;
}

}  // namespace nvfuser_bench::compiler
