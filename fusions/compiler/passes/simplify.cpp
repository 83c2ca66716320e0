#include "fusions/compiler/passes/simplify.h"

#include <bit>
#include <map>
#include <optional>
#include <tuple>

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

// Constants compare by their bits, which keeps -0 and NaN apart.
auto identity(const Node& node) {
  return std::tuple(node.op, node.operands, node.dtype, node.axes, node.over, opName(node),
                    std::bit_cast<uint64_t>(node.constant),
                    node.op == Op::Input ? node.name : std::string());
}

// The operand that `node` hands on unchanged, if there is one.
std::optional<NodeId> passedThrough(const Graph& graph, const Node& node) {
  const auto fits = [&](NodeId id) {
    return graph[id].axes == node.axes && graph[id].dtype == node.dtype;
  };
  const auto isOne = [&](NodeId id) {
    return graph[id].op == Op::Constant && graph[id].constant == 1;
  };
  const auto& operands = node.operands;
  const std::string name = opName(node);
  if ((node.op == Op::Cast || node.op == Op::Broadcast || name == "detach") && fits(operands[0])) {
    return operands[0];
  }
  if ((name == "mul" || name == "div") && isOne(operands[1]) && fits(operands[0])) {
    return operands[0];
  }
  if (name == "mul" && isOne(operands[0]) && fits(operands[1])) {
    return operands[1];
  }
  return std::nullopt;
}

Graph rebuild(const Graph& graph) {
  Graph result = graph;
  result.nodes.clear();
  result.closedForms.clear();
  result.masks.clear();
  std::vector<NodeId> renamed(graph.nodes.size(), -1);
  std::map<decltype(identity(Node())), NodeId> seen;
  for (const NodeId id : graph.ancestry(unionOf(graph.inputs, graph.results()))) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) {
      operand = renamed[operand];
    }
    if (const auto operand = passedThrough(result, node)) {
      renamed[id] = *operand;
      continue;
    }
    const auto [entry, isNew] = seen.emplace(identity(node), result.size());
    if (isNew) {
      result.add(std::move(node));
    }
    renamed[id] = entry->second;
  }
  result.renameSignature(renamed);
  return result;
}

}  // namespace

// The second round drops what the first left without a user.
Graph simplify(const Graph& graph) { return rebuild(rebuild(graph)); }

}  // namespace nvfuser_bench::compiler
