// The operators of the public language that take integer tensors.
#include "fusions/compiler/ir/indexing.h"

#include <cmath>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/graph_access.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

namespace {

// Checks `integers`, and has each run check that they are in range along `axis`.
void requireRange(const char* operation, const Value& integers, const std::string& axis,
                  bool isLength, std::optional<int64_t> ignored) {
  const char* noun = isLength ? "lengths" : "indices";
  if (!compiler::isInteger(integers.dtype())) {
    refuse(operation, ": the ", noun, " must be int32 or int64, not ",
           compiler::info(integers.dtype()).name);
  }
  if (contains(integers.axes(), axis)) {
    refuse(operation, ": the ", noun, " cannot themselves have the axis '", axis,
           "'; give theirs another name");
  }
  const auto& graph = compiler::GraphAccess::graph(integers);
  appendUnique(graph->ranges,
               {compiler::GraphAccess::node(graph, integers), axis, isLength, ignored});
}

// Kernels skip any index that is out of range. So only an ignored one that could be in range needs
// a mask.
Value withoutIgnored(const Value& x, const Value& indices, std::optional<int64_t> ignored) {
  return ignored >= 0 ? cast(where(equal(indices, static_cast<double>(*ignored)), 0, x), x.dtype())
                      : x;
}

// `x` where the position along `axis` of `table` is the index, and else 0.
Value atIndices(const Value& x, const Value& table, const std::string& axis, const Value& indices) {
  return where(equal(position(table, axis), indices), x, 0);
}

Value addScatter(const Value& values, const compiler::Scattering& scattering,
                 const Value& indices) {
  const Value all =
      broadcast(values, unionOf(without(indices.axes(), values.axes()), values.axes()));
  Axes axes = all.axes();
  axes[indexOf(axes, scattering.summed[0])] = scattering.axis;
  return compiler::addNode({.op = compiler::Op::ScatterAdd,
                            .axes = without(axes, scattering.summed),
                            .attributes = scattering},
                           {all, indices});
}

}  // namespace

Value compiler::addGather(const Value& table, const std::string& axis, const Value& indices) {
  Axes axes = table.axes();
  const Axes own = without(indices.axes(), axes);
  axes.insert(axes.erase(axes.begin() + indexOf(axes, axis)), own.begin(), own.end());
  return addNode(
      {.op = Op::Gather, .dtype = table.dtype(), .axes = axes, .attributes = Along{axis}},
      {table, indices});
}

// Where each row of the table has a single index, as a label picks one logit, nothing needs adding
// up. The gradient is then pointwise, and joins the kernel that writes the rest of it.
Value compiler::gradientOfTable(const Value& table, const std::string& axis, const Value& indices,
                                const Value& dy) {
  const Axes summed = without(indices.axes(), table.axes());
  return summed.empty() ? atIndices(dy, table, axis, indices)
                        : addScatter(dy, {summed, axis}, indices);
}

Value ops::gather(const Value& table, const std::string& axis, const Value& indices,
                  std::optional<int64_t> ignored) {
  compiler::checkHasAxis("gather", table, axis);
  compiler::checkCanBeCopied("gather", table);
  requireRange("gather", indices, axis, /*isLength=*/false, ignored);
  return withoutIgnored(compiler::addGather(table, axis, indices), indices, ignored);
}

Value ops::scatterAdd(const Value& values, const Axes& summed, const Value& indices,
                      const NewAxis& axis, std::optional<int64_t> ignored) {
  requireRange("scatterAdd", indices, axis.name, /*isLength=*/false, ignored);
  if (summed.empty() || !isSubset(summed, indices.axes()) || unionOf({}, summed) != summed) {
    refuse("scatterAdd: needs one or more of the indices' axes [", join(indices.axes(), ", "),
           "], not [", join(summed, ", "), "]");
  }
  const auto& graph = compiler::GraphAccess::graph(indices);
  const Value tensor =
      compiler::GraphAccess::value(graph, compiler::GraphAccess::node(graph, values));
  compiler::declareAxis("scatterAdd", tensor, axis);
  if (!contains(graph->sizedAxes(), axis.name)) {
    refuse("scatterAdd: the size of '", axis.name,
           "' is unknown; give it one, or first declare an input that has it");
  }
  return addScatter(withoutIgnored(cast(tensor, DataType::Float), indices, ignored),
                    {summed, axis.name}, indices);
}

Value ops::padded(const Value& scores, const std::string& key, const Value& lengths) {
  compiler::checkHasAxis("padded", scores, key);
  requireRange("padded", lengths, key, /*isLength=*/true, std::nullopt);
  return where(lengths > position(scores, key), scores, -INFINITY).named("padded");
}

Value ops::crossEntropy(const Value& logits, const std::string& classes, const Value& labels,
                        int64_t ignored) {
  compiler::checkHasAxis("crossEntropy", logits, classes);
  const Axes rows = without(logits.axes(), {classes});
  if (rows.empty() || !sameSet(labels.axes(), rows)) {
    refuse("crossEntropy: the labels need the logits' axes [", join(rows, ", "),
           "], which must be one or more, not [", join(labels.axes(), ", "), "]");
  }
  requireRange("crossEntropy", labels, classes, /*isLength=*/false, ignored);
  // A gather needs its table in memory. Computed logits are picked on their way past instead.
  const auto& graph = compiler::GraphAccess::graph(logits);
  const bool isInput = contains(graph->inputs, compiler::GraphAccess::node(graph, logits));
  const Value labelled = isInput ? compiler::addGather(logits, classes, labels)
                                 : sum(atIndices(logits, logits, classes, labels), {classes});
  const Value isIgnored = equal(labels, static_cast<double>(ignored));
  const Value losses =
      where(isIgnored, 0, logSumExp(logits, {classes}) - labelled.named("labelled"));
  return (sum(losses, rows) / sum(1 - isIgnored, rows)).named("cross_entropy");
}

}  // namespace nvfuser_bench
