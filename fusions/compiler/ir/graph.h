// The IR: one node type, in a list where operands come before their users.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fusions/compiler/ir/attributes.h"
#include "fusions/compiler/ir/op.h"
#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::compiler {

using NodeId = int;

struct Node {
  Op op = Op::Input;
  std::vector<NodeId> operands{};
  DataType dtype = DataType::Float;
  Axes axes{};
  Attributes attributes{};
  std::string name{};

  OpKind kind() const { return info(op).kind; }
  bool isElementwise() const { return kind() == OpKind::Elementwise; }
  bool isView() const { return kind() == OpKind::View; }
  bool isReduction() const { return kind() == OpKind::Reduction; }

  // Throws std::bad_variant_access if the node has attributes of another type.
  template <class T>
  const T& get() const {
    return std::get<T>(attributes);
  }
  const Axes& reducedAxes() const { return get<ReducedAxes>().axes; }
  // Every axis that the attributes name, whether the result has it or not.
  Axes attributeAxes() const;

  bool is(PointwiseOp function) const {
    return op == Op::Pointwise && get<PointwiseOp>() == function;
  }
  bool isConstant(double value) const { return op == Op::Constant && get<Number>().value == value; }
  bool isCostly() const { return op == Op::Pointwise && info(get<PointwiseOp>()).costly; }
};

struct Output {
  std::string name;
  NodeId value;
};

struct Update {
  NodeId input;
  NodeId value;
};

struct Requirement {
  Axes axes;
  int64_t minimum;
  std::string reason;
};

// Which elements pass a dropout or a ReLU. Correct implementations differ in that, so a check must
// ask each for its own.
struct Mask {
  NodeId passes;
  std::optional<double> keepRate;  // of a dropout
};

// The gradient of x, for y = f(x). Where it uses a y that is an output, that output is saved.
using ClosedForm = std::function<Value(const Value& x, const Value& y, const Value& dy)>;

// Scheduling sets the size of these axes. No user's axis starts with a capital.
inline bool isPartAxis(const std::string& axis) { return axis.starts_with("Part"); }

struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<Output> outputs;
  std::vector<Update> updates;
  std::vector<Requirement> requirements;
  std::vector<std::pair<std::string, std::string>> sameSizes;  // of renamed axes
  std::map<std::string, int64_t> fixedSizes;                   // of axes that are taken apart
  // These two are for differentiation and the check. The passes drop them.
  std::map<NodeId, std::pair<NodeId, ClosedForm>> closedForms;  // by result: operand and rule
  std::vector<Mask> masks;

  const Node& operator[](NodeId id) const { return nodes.at(id); }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  NodeId add(Node node) {
    nodes.push_back(std::move(node));
    return size() - 1;
  }

  // The values of the outputs, then of the updates.
  std::vector<NodeId> results() const;

  // `axes`, and all that are renamed from or to them.
  Axes withOtherNames(Axes axes) const;
  // The axes whose sizes follow from the inputs.
  Axes sizedAxes() const;

  // For each node, the most products on a path that ends with it.
  std::vector<int> productDepths() const;

  // Points the inputs, outputs and updates at their nodes' new places.
  void renameSignature(const std::vector<NodeId>& renamed);

  // `roots` and all they depend on, in graph order. Operands of a node that `isLeaf` are left out.
  template <class IsLeaf>
  std::vector<NodeId> ancestry(const std::vector<NodeId>& roots, IsLeaf isLeaf) const {
    std::vector<bool> reached(nodes.size());
    for (const NodeId root : roots) {
      reached[root] = true;
    }
    std::vector<NodeId> found;
    for (NodeId id = size() - 1; id >= 0; --id) {
      if (!reached[id]) {
        continue;
      }
      found.push_back(id);
      if (!isLeaf(id)) {
        for (const NodeId operand : nodes[id].operands) {
          reached[operand] = true;
        }
      }
    }
    return {found.rbegin(), found.rend()};
  }

  std::vector<NodeId> ancestry(const std::vector<NodeId>& roots) const {
    return ancestry(roots, [](NodeId) { return false; });
  }
};

std::string opName(const Node& node);

// Unique in its graph, and a valid C++ identifier that is no keyword.
std::string identifier(const Graph& graph, NodeId id);

}  // namespace nvfuser_bench::compiler
