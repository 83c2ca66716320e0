#include "fusions/compiler/ir/printer.h"

#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

std::string print(const Graph& graph) {
  const auto name = [&](NodeId id) { return identifier(graph, id); };
  std::ostringstream text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    text << name(id) << ": " << info(node.dtype).name << '[' << join(node.axes, ", ")
         << "] = " << opName(node) << '(' << join(node.operands, ", ", name);
    if (node.op == Op::Constant || node.op == Op::Random) {
      text << node.constant;
    }
    if (node.op == Op::Select) {
      text << ", " << node.constant;
    }
    text << ')' << (node.over.empty() ? "" : " over ") << join(node.over, ", ") << '\n';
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
