#include "fusions/compiler/ir/printer.h"

#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

std::string printType(DataType dtype, const Axes& axes) {
  return concat(info(dtype).name, '[', join(axes, ", "), ']');
}

std::string printNode(const Graph& graph, NodeId id) {
  const auto name = [&](NodeId each) { return identifier(graph, each); };
  const Node& node = graph[id];
  std::ostringstream text;
  text << name(id) << ": " << printType(node.dtype, node.axes) << " = " << opName(node) << '('
       << join(node.operands, ", ", name);
  if (node.op == Op::Constant || node.op == Op::Random) {
    text << node.constant;
  }
  if (node.op == Op::Select) {
    text << ", " << node.constant;
  }
  text << ')' << (node.over.empty() ? "" : " over ") << join(node.over, ", ");
  return text.str();
}

std::string print(const Graph& graph) {
  const auto name = [&](NodeId id) { return identifier(graph, id); };
  std::ostringstream text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    text << printNode(graph, id) << '\n';
  }
  for (const Output& output : graph.outputs) {
    text << "output " << output.name << " = " << name(output.value) << '\n';
  }
  for (const Update& update : graph.updates) {
    text << "update " << graph[update.input].name << " = " << name(update.value) << '\n';
  }
  return text.str();
}

}  // namespace nvfuser_bench::compiler
