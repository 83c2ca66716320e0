// Attention that is not tiled takes memory in proportion to queries times keys, so its author must
// be told. This pass looks for a far looser pattern than ir/attention.cpp does:
//
//   s = product(...)      then any nodes but products
//   e = exp(...)
//   t = sum(e) over key   then any nodes but products
//   y = product(...) over key
#include "fusions/compiler/passes/missed_attention.h"

#include "base/algorithms.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/differentiate.h"

namespace nvfuser_bench::compiler {

namespace {

// All that `id` is computed from, as far back as the nearest products.
std::vector<NodeId> sinceProducts(const Graph& graph, NodeId id) {
  return graph.ancestry({id}, [&](NodeId each) { return graph[each].op == Op::Product; });
}

// A mask can be banded only if it compares the keys' positions with those along one other axis.
void nameQueries(const Graph& graph, Attention& parts) {
  Axes compared;
  for (const NodeId id : sinceProducts(graph, parts.exponentials)) {
    if (graph[id].op == Op::Position) {
      compared = unionOf(compared, without(graph[id].axes, {parts.key}));
    }
  }
  parts.query = compared.empty() ? "" : compared.back();
  parts.batch = without(compared, {parts.query});
}

// The parts of a softmax of a product, if `weights` comes from one over one of the `summed` axes.
std::optional<Attention> softmaxBehind(const Graph& graph, NodeId weights, const Axes& summed) {
  for (const NodeId id : sinceProducts(graph, weights)) {
    const Node& total = graph[id];
    if (total.op != Op::Sum || !graph[total.operands[0]].is(PointwiseOp::Exp) ||
        !intersects(total.reducedAxes(), summed)) {
      continue;
    }
    Attention parts{.key = without(summed, without(summed, total.reducedAxes()))[0],
                    .exponentials = total.operands[0]};
    for (const NodeId source : sinceProducts(graph, parts.exponentials)) {
      if (graph[source].op == Op::Product &&
          (parts.scores < 0 || graph[source].axes.size() > graph[parts.scores].axes.size())) {
        parts.scores = source;
      }
    }
    if (parts.scores >= 0) {
      nameQueries(graph, parts);
      return parts;
    }
  }
  return std::nullopt;
}

// The nodes of `graph` that tiled kernels compute.
std::vector<NodeId> tiledNodes(const Graph& graph) {
  std::vector<NodeId> nodes;
  for (const Attention& attention : findAttention(graph)) {
    nodes = unionOf(unionOf(nodes, attention.interior), attention.results);
  }
  return nodes;
}

// True if a product of `graph` writes a tensor with `axes` to memory.
bool storesProduct(const Graph& graph, const Axes& axes) {
  return anyOf(without(graph.ancestry(graph.results()), tiledNodes(graph)), [&](NodeId id) {
    return graph[id].op == Op::Product && sameSet(graph[id].axes, axes);
  });
}

}  // namespace

std::vector<MissedAttention> findMissedAttention(const Graph& forward, const Graph* backward) {
  const Graph& timed = backward != nullptr ? *backward : forward;
  // The scores are saved because the pattern was missed, so saving them is never the reason.
  Graph graph = forward;
  std::erase_if(graph.outputs,
                [](const Output& output) { return output.name.starts_with(kSavedPrefix); });
  const std::vector<NodeId> tiled = tiledNodes(graph);
  std::vector<MissedAttention> missed;
  for (const NodeId id : graph.ancestry(graph.results())) {
    for (int side = 0; side < 2 && graph[id].op == Op::Product; ++side) {
      const auto parts = softmaxBehind(graph, graph[id].operands[side], graph[id].reducedAxes());
      if (!parts || !storesProduct(timed, graph[parts->scores].axes)) {
        continue;
      }
      if (!contains(tiled, id)) {
        missed.push_back({*parts, obstacleToAttention(graph, id, side)});
      } else if (backward != nullptr) {
        missed.push_back(
            {*parts, "the gradients through the scores are not just those of q, k and v"});
      }
    }
  }
  return missed;
}

double flopsAsIfTiled(const Graph& forward, const Graph* backward, const Extents& extents) {
  const Graph& timed = backward != nullptr ? *backward : forward;
  const std::vector<MissedAttention> missed = findMissedAttention(forward, backward);
  if (missed.empty()) {
    return 0;
  }
  std::vector<NodeId> untiled = without(timed.ancestry(timed.results()), tiledNodes(timed));
  const std::vector<NodeId> tiledForward = tiledNodes(forward);
  double flops = 0;
  for (const auto& [parts, reason] : missed) {
    const double masked = parts.query.empty() ? 0 : maskedShare(forward, parts, extents);
    // A backward pass is given the scores, unless the forward pass is tiled.
    if (backward != nullptr && !contains(tiledForward, parts.scores)) {
      flops += (1 - masked) * flopsOf(forward[parts.scores], extents);
    }
    std::erase_if(untiled, [&](NodeId id) {
      const Node& node = timed[id];
      const bool walksScores =
          isSubset(forward[parts.exponentials].axes,
                   node.op == Op::Product ? unionOf(node.axes, node.reducedAxes()) : node.axes);
      flops -= walksScores ? masked * flopsOf(node, extents) : 0;
      return walksScores;
    });
  }
  return flops;
}

}  // namespace nvfuser_bench::compiler
