#pragma once

#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench {

// Finds the softmaxes and norms of a fusion, and the inputs through which their operands can be
// steered. It decides only which inputs the check tries, and never what the right result is.
class GraphPatterns {
 public:
  using NodeId = compiler::NodeId;

  struct Norm {
    NodeId operand;
    Axes sliceAxes;  // Each index along these has statistics of its own.
    double eps;
    bool isCentred;
  };

  GraphPatterns(const compiler::Graph& graph, const compiler::Extents& extents)
      : graph_(graph), extents_(extents) {}

  // Returns each maximum that is subtracted before an exponential.
  std::vector<NodeId> softmaxMaxima() const;

  // Returns each variance or mean square to which a constant is added.
  std::vector<Norm> norms() const;

  // Returns inputs and what to add to each, so that `value` grows by about `offset`. The list is
  // empty if the value is no linear function, or product of linear functions, of the inputs.
  std::vector<std::pair<NodeId, double>> offsetsToAdd(NodeId value, double offset) const;

  // Returns the inputs that must all shrink for `value` to shrink with them.
  std::vector<NodeId> termsOf(NodeId value) const;

  // False if the input reaches an exponential, root or logarithm before anything centres it.
  bool takesLargeValues(NodeId input) const;

 private:
  std::optional<double> constantOf(NodeId id) const;
  std::optional<Norm> normEndingIn(NodeId statistic, double eps) const;
  bool centres(const compiler::Node& node) const;

  const compiler::Graph& graph_;
  const compiler::Extents& extents_;
};

}  // namespace nvfuser_bench
