#include "fusions/compiler/ir/verifier.h"

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::compiler {

namespace {

bool hasRightArity(const Graph& graph, const Node& node) {
  const auto operands = std::ssize(node.operands);
  switch (node.op) {
    case Op::Pointwise:
      return node.operands.size() == node.pointwise->arity;
    case Op::Product:
      return operands == 2 || operands == 3;
    case Op::Stack:
      return operands == graph.fixedSizes.at(node.over.at(0));
    default:
      return operands == (node.isElementwise() || node.isView() || node.isReduction() ? 1 : 0);
  }
}

void verifyNode(const Graph& graph, NodeId id, const Axes& knownAxes) {
  const Node& node = graph[id];
  internalCheck((node.op == Op::Pointwise) == (node.pointwise != nullptr), "misplaced operator");
  internalCheck(hasRightArity(graph, node), "wrong number of operands");
  internalCheck((node.op == Op::Input) == contains(graph.inputs, id), "misplaced input");
  const auto hasSize = [&](const auto& axis) {
    return contains(knownAxes, axis) || isPartAxis(axis);
  };
  internalCheck(allOf(unionOf(node.axes, node.over), hasSize), "an axis has no size");
  Axes operandAxes;
  for (const NodeId operand : node.operands) {
    internalCheck(operand >= 0 && operand < id, "an operand follows its user");
    operandAxes = unionOf(operandAxes, graph[operand].axes);
  }
  if (node.op == Op::Broadcast) {
    internalCheck(isSubset(operandAxes, node.axes), "a broadcast drops an axis");
  } else if (node.isReduction()) {
    internalCheck(!node.over.empty() && isSubset(node.over, operandAxes), "nothing to reduce");
    const Axes kept(node.axes.begin() + (node.op == Op::PartialSum ? 1 : 0), node.axes.end());
    internalCheck(kept == without(operandAxes, node.over), "a reduction has wrong axes");
  } else if (!node.operands.empty() && !node.isElementwise()) {
    internalCheck(sameSet(without(node.axes, node.over), without(operandAxes, node.over)),
                  "a product or a view has wrong axes");
    internalCheck(
        allOf(node.operands, [&](NodeId operand) { return graph[operand].dtype == node.dtype; }),
        "a product or a view changes the type");
  } else if (!node.operands.empty()) {
    internalCheck(sameSet(node.axes, operandAxes), "a node's axes differ from its operands'");
  }
}

}  // namespace

void verify(const Graph& graph) {
  const Axes knownAxes = graph.sizedAxes();
  for (NodeId id = 0; id < graph.size(); ++id) {
    verifyNode(graph, id, knownAxes);
  }
  for (const NodeId result : graph.results()) {
    internalCheck(result >= 0 && result < graph.size(), "a result is not in the graph");
  }
  for (const Update& update : graph.updates) {
    const Node& input = graph[update.input];
    const Node& value = graph[update.value];
    internalCheck(
        input.op == Op::Input && sameSet(input.axes, value.axes) && input.dtype == value.dtype,
        "an update does not fit its input");
  }
}

}  // namespace nvfuser_bench::compiler
