#include "fusions/compiler/ir/verifier.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/views.h"

namespace nvfuser_bench::compiler {

namespace {

template <class T>
const T& checkedAttributes(const Node& node) {
  internalCheck(std::holds_alternative<T>(node.attributes), "an operator has another's attributes");
  return node.get<T>();
}

void verifyReduction(const Node& node, const Axes& kept, const Axes& operandAxes) {
  const Axes& reduced = checkedAttributes<ReducedAxes>(node).axes;
  internalCheck(!reduced.empty() && isSubset(reduced, operandAxes), "nothing to reduce");
  internalCheck(kept == without(operandAxes, reduced), "a reduction has wrong axes");
}

void verifyTypeIsKept(const Graph& graph, const Node& node) {
  internalCheck(
      allOf(node.operands, [&](NodeId operand) { return graph[operand].dtype == node.dtype; }),
      "a product or a view changes the type");
}

template <class Kind>
void verifyView(const Graph& graph, const Node& node, const Axes& operandAxes) {
  internalCheck(node.axes == axesOfView(operandAxes, checkedAttributes<Kind>(node)),
                "a view has wrong axes");
  verifyTypeIsKept(graph, node);
}

template <class Kind>
void verifyJoin(const Graph& graph, const Node& node) {
  checkedAttributes<Kind>(node);
  internalCheck(std::ssize(node.operands) == operandCount(graph, node), "wrong number of operands");
  for (int index = 0; index < std::ssize(node.operands); ++index) {
    internalCheck(sameSet(graph[node.operands[index]].axes,
                          axesOfView(node.axes, viewOfOperand(node, index))),
                  "a join has wrong axes");
  }
  verifyTypeIsKept(graph, node);
}

void verifyIndexed(const Graph& graph, const Node& node, const Axes& axes) {
  internalCheck(isInteger(graph[node.operands[1]].dtype), "indices are not integers");
  internalCheck(sameSet(node.axes, axes), "a gather or a scatter has wrong axes");
}

// The rules that differ from operator to operator. `operandAxes` has the axes of all operands.
void verifyOperator(const Graph& graph, const Node& node, const Axes& operandAxes) {
  switch (node.op) {
    case Op::Input:
      checkedAttributes<std::monostate>(node);
      return;
    case Op::Constant:
      checkedAttributes<Number>(node);
      return;
    case Op::Count:
      checkedAttributes<CountedAxes>(node);
      return;
    case Op::Random:
      checkedAttributes<RandomStream>(node);
      return;
    case Op::Position:
      return internalCheck(node.axes == Axes{checkedAttributes<Along>(node).axis},
                           "positions have wrong axes");
    case Op::Cast:
      checkedAttributes<std::monostate>(node);
      return internalCheck(sameSet(node.axes, operandAxes), "a cast changes the axes");
    case Op::Pointwise:
      internalCheck(node.operands.size() == info(checkedAttributes<PointwiseOp>(node)).arity,
                    "wrong number of operands");
      return internalCheck(sameSet(node.axes, operandAxes),
                           "a node's axes differ from its operands'");
    case Op::Broadcast:
      checkedAttributes<std::monostate>(node);
      return internalCheck(isSubset(operandAxes, node.axes), "a broadcast drops an axis");
    case Op::Rename:
      return verifyView<Renaming>(graph, node, operandAxes);
    case Op::Select:
      return verifyView<Part>(graph, node, operandAxes);
    case Op::Split:
      return verifyView<Factors>(graph, node, operandAxes);
    case Op::Slice:
      return verifyView<Piece>(graph, node, operandAxes);
    case Op::Digit:
      return verifyView<DigitPlace>(graph, node, operandAxes);
    case Op::Gather:
      return verifyIndexed(graph, node,
                           without(operandAxes, {checkedAttributes<Along>(node).axis}));
    case Op::ScatterAdd: {
      const auto& [summed, axis] = checkedAttributes<Scattering>(node);
      return verifyIndexed(graph, node, unionOf(without(operandAxes, summed), {axis}));
    }
    case Op::Stack:
      return verifyJoin<Along>(graph, node);
    case Op::Merge:
      return verifyJoin<Factors>(graph, node);
    case Op::Concatenate:
      return verifyJoin<Pieces>(graph, node);
    case Op::Product:
      internalCheck(
          sameSet(node.axes, without(operandAxes, checkedAttributes<ReducedAxes>(node).axes)),
          "a product has wrong axes");
      return verifyTypeIsKept(graph, node);
    case Op::Sum:
    case Op::Max:
    case Op::Mean:
    case Op::Variance:
    case Op::OnlineMax:
    case Op::OnlineSum:
      return verifyReduction(node, node.axes, operandAxes);
    case Op::PartialSum:
      internalCheck(!node.axes.empty() && isPartAxis(node.axes[0]), "partial sums have no parts");
      return verifyReduction(node, without(node.axes, {node.axes[0]}), operandAxes);
  }
}

void verifyNode(const Graph& graph, NodeId id, const Axes& knownAxes) {
  const Node& node = graph[id];
  const OpInfo traits = info(node.op);
  internalCheck(
      node.operands.size() >= traits.fewestOperands && node.operands.size() <= traits.mostOperands,
      "wrong number of operands");
  internalCheck((node.op == Op::Input) == contains(graph.inputs, id), "misplaced input");
  const auto hasSize = [&](const auto& axis) {
    return contains(knownAxes, axis) || isPartAxis(axis);
  };
  internalCheck(allOf(unionOf(node.axes, node.attributeAxes()), hasSize), "an axis has no size");
  Axes operandAxes;
  for (const NodeId operand : node.operands) {
    internalCheck(operand >= 0 && operand < id, "an operand follows its user");
    operandAxes = unionOf(operandAxes, graph[operand].axes);
  }
  verifyOperator(graph, node, operandAxes);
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
