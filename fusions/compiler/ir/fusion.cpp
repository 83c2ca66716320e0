// The signature of a fusion: its inputs, outputs and updates.
#include "nvfuser_bench/fusion.h"

#include <cctype>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench {

using compiler::checkName;
using compiler::Graph;
using compiler::GraphAccess;
using compiler::NodeId;
using compiler::Op;

// Names end up in generated source. They are checked here, so nothing later has to escape them.
void compiler::checkName(const std::string& name) {
  const auto isWordCharacter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name[0] < 'a' || name[0] > 'z' || !allOf(name, isWordCharacter)) {
    refuse("the name '", name, "' must be a lower-case letter, then letters, digits or '_'");
  }
}

namespace {

void checkNewName(const Graph& graph, const std::string& name) {
  checkName(name);
  if (anyOf(graph.inputs, [&](NodeId id) { return graph[id].name == name; }) ||
      anyOf(graph.outputs, [&](const auto& output) { return output.name == name; })) {
    refuse("the fusion already has an input or output named '", name, "'");
  }
}

}  // namespace

NodeId GraphAccess::node(const std::shared_ptr<Graph>& graph, const Value& value) {
  if (value.graph_ == nullptr) {
    return graph->add({.op = Op::Constant, .attributes = compiler::Number{value.number_}});
  }
  if (value.graph_ != graph) {
    refuse("values of two different fusions cannot be combined");
  }
  return value.node_;
}

Axes Value::axes() const { return graph_ ? (*graph_)[node_].axes : Axes{}; }

DataType Value::dtype() const { return graph_ ? (*graph_)[node_].dtype : DataType::Float; }

Value Value::named(const std::string& name) const {
  checkName(name);
  if (graph_ && (*graph_)[node_].op != Op::Input) {
    graph_->nodes[node_].name = name;
  }
  return *this;
}

Fusion::Fusion() : graph_(std::make_shared<Graph>()) {}

Value Fusion::input(const std::string& name, DataType dtype, const Axes& axes) {
  checkNewName(*graph_, name);
  for (const std::string& axis : axes) {
    checkName(axis);
  }
  if (unionOf({}, axes) != axes) {
    refuse("input '", name, "' repeats an axis name: ", join(axes, ", "));
  }
  graph_->inputs.push_back(graph_->add({.dtype = dtype, .axes = axes, .name = name}));
  return GraphAccess::value(graph_, graph_->inputs.back());
}

void Fusion::output(const std::string& name, const Value& value) {
  checkNewName(*graph_, name);
  compiler::checkCanBeCopied("output", value);
  graph_->outputs.push_back({name, GraphAccess::node(graph_, value)});
}

void update(const Value& input, const Value& next) {
  const auto& graph = GraphAccess::graph(input);
  if (!graph || (*graph)[GraphAccess::node(graph, input)].op != Op::Input) {
    refuse("update: only an input can be updated");
  }
  const NodeId target = GraphAccess::node(graph, input);
  const std::string name = (*graph)[target].name;
  if (anyOf(graph->updates, [&](const auto& other) { return other.input == target; })) {
    refuse("update: '", name, "' is updated twice");
  }
  if (compiler::isInteger(input.dtype())) {
    refuse("update: '", name, "' is an integer input, which kernels only read");
  }
  if (!sameSet(input.axes(), next.axes())) {
    refuse("update: '", name, "' has axes [", join(input.axes(), ", "),
           "], but its new value has [", join(next.axes(), ", "), "]");
  }
  const Value bound = GraphAccess::value(graph, GraphAccess::node(graph, next));
  graph->updates.push_back({target, GraphAccess::node(graph, cast(bound, input.dtype()))});
}

}  // namespace nvfuser_bench
