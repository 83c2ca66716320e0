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
#include "fusions/compiler/ir/size_rules.h"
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
  bool inChunks = false;  // for a product whose result is never stored whole

  OpKind kind() const { return info(op).kind; }
  bool isElementwise() const { return kind() == OpKind::Elementwise; }
  bool isView() const { return kind() == OpKind::View; }
  bool isJoin() const { return kind() == OpKind::Join; }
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

// What requireCount() asks for: `axes` must span at least `minimum` elements.
struct Requirement {
  Axes axes;
  int64_t minimum;
  std::string reason;
};

// Integers that must be positions along `axis`, or with `isLength` lie from 0 to its size.
struct IndexRange {
  NodeId values;
  std::string axis;
  bool isLength = false;
  std::optional<int64_t> ignored{};  // one more value that is allowed

  bool operator==(const IndexRange&) const = default;
};

// Marks the node that says which elements pass a dropout or a ReLU. Correct implementations differ
// there, by their random numbers or by rounding near 0, so the check asks each one for its own
// mask.
struct Mask {
  NodeId passes;
  std::optional<double> keepRate;  // set for a dropout only
};

// Gives the gradient of x for a composite y = f(x). If it uses y, and y is an output, the backward
// pass reads that output instead of computing it again.
using ClosedForm = std::function<Value(const Value& x, const Value& y, const Value& dy)>;

// True for the axis that numbers the parts of a partial sum, whose size the schedule chooses. No
// user's axis can be mistaken for one, since those start with a lower-case letter.
inline bool isPartAxis(const std::string& axis) { return axis.starts_with("Part"); }

struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<Output> outputs;
  std::vector<Update> updates;
  std::vector<Requirement> requirements;
  std::vector<IndexRange> ranges;
  SizeRules sizes;
  // Only differentiation and the check read the next two. simplify() drops them.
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
  bool hasDropout() const;

  // The axes whose sizes follow from the inputs.
  Axes sizedAxes() const;

  // For each node, the largest number of matrix products on a path that ends with that node.
  std::vector<int> productDepths() const;

  // After a pass has moved node i to renamed[i], points the inputs, outputs, updates and ranges
  // there.
  void renameSignature(const std::vector<NodeId>& renamed);

  // Returns `roots` and all that they depend on, in graph order. The walk includes a node for which
  // `isLeaf` is true, but does not go on to its operands.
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

// The name of the node's operator, or of its function if it is pointwise.
std::string opName(const Node& node);

// The node's name and number, such as "sum_3". It is unique in its graph, and valid in C++.
std::string identifier(const Graph& graph, NodeId id);

}  // namespace nvfuser_bench::compiler
