#pragma once

#include "fusions/compiler/ir/graph.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench::compiler {

// Gives the compiler the graph behind the public Fusion and Value. The public header shows nothing
// of the IR, so the IR can change without breaking a user's program.
struct GraphAccess {
  static const Graph& graph(const Fusion& fusion) { return *fusion.graph_; }
  // Returns null if `value` is a plain number.
  static const std::shared_ptr<Graph>& graph(const Value& value) { return value.graph_; }
  static std::optional<double> number(const Value& value) {
    return value.graph_ ? std::nullopt : std::optional(value.number_);
  }
  static Value value(const std::shared_ptr<Graph>& graph, NodeId id) { return {graph, id}; }

  // The node of `value` in `graph`. A number becomes a constant there.
  static NodeId node(const std::shared_ptr<Graph>& graph, const Value& value);
};

// Refuses a name that could not stand in generated source.
void checkName(const std::string& name);

void checkHasAxis(const char* operation, const Value& x, const std::string& axis);

// Refuses an axis that `x` already has, and records the size of one that comes with it.
void declareAxis(const char* operation, const Value& x, const ops::NewAxis& axis);

// Refuses an integer input, or a view of one. A kernel would copy it as float32, and lose digits.
void checkCanBeCopied(const char* operation, const Value& x);

// Adds `node` to the graph of its operands.
Value addNode(Node node, const std::vector<Value>& operands);

// Gives `copy` the name of `original`, if that has one, and returns it.
Value namedAfter(const Value& copy, const Value& original);

Value applyPointwise(PointwiseOp function, const std::vector<Value>& operands);

// Whole numbers drawn evenly from [0, 65536), with the axes of `like`.
Value randomHalfwords(const Value& like);

// Returns `y`, a function of `x` alone, whose gradient now comes from `rule`.
Value withGradient(const Value& y, const Value& x, const ClosedForm& rule);

void declareMask(const Value& passes, std::optional<double> keepRate);

}  // namespace nvfuser_bench::compiler
