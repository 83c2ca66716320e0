#include "fusions/compiler/ir/attention_axes.h"

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

// Of `candidates`, the last whose positions the mask uses, or else the last. Only along the queries
// can a mask make the kernel skip tiles.
std::string chooseQueries(const Graph& graph, const Axes& candidates,
                          const std::vector<NodeId>& steps) {
  Axes others = candidates;
  for (const NodeId id : steps) {
    if (graph[id].op == Op::Position) {
      others = without(others, graph[id].axes);
    }
  }
  return (others == candidates ? candidates : without(candidates, others)).back();
}

}  // namespace

// Apart from the axes that q and k share, k must have only the keys. Of those that only q has, one
// is the queries, and the others are the group.
std::string splitOperands(const Graph& graph, Attention& attention,
                          const std::vector<NodeId>& steps) {
  const Node& scores = graph[attention.scores];
  const bool keysFirst = contains(graph[scores.operands[0]].axes, attention.key);
  attention.q = scores.operands[keysFirst ? 1 : 0];
  attention.k = scores.operands[keysFirst ? 0 : 1];
  const Axes onlyInQ = without(scores.axes, graph[attention.k].axes);
  const Axes keys = without(graph[attention.k].axes, graph[attention.q].axes);
  if (onlyInQ.empty()) {
    return "q must have an axis that k lacks";
  }
  if (keys != Axes{attention.key}) {
    return concat("k must have one axis that q lacks, and has [", join(keys, ", "), "]");
  }
  attention.query = chooseQueries(graph, onlyInQ, steps);
  attention.dim = scores.reducedAxes()[0];
  attention.group = without(onlyInQ, {attention.query});
  attention.batch = unionOf(without(scores.axes, unionOf(onlyInQ, keys)), attention.group);
  return {};
}

bool isMatrix(const Graph& graph, NodeId id, const Attention& attention, const std::string& rows,
              const std::string& columns) {
  const Axes batch = rows == attention.key ? attention.keyBatch() : attention.batch;
  return sameSet(graph[id].axes, unionOf(batch, {rows, columns}));
}

bool takeValues(const Graph& graph, Attention& attention, NodeId v) {
  const Axes own = without(graph[v].axes, graph[attention.scores].axes);
  attention.v = v;
  attention.valueDim = own.empty() ? "" : own[0];
  return isMatrix(graph, v, attention, attention.key, attention.valueDim);
}

}  // namespace nvfuser_bench::compiler
