#include "fusions/compiler/ir/printer.h"

#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

// What follows the operands. Numbers and pointwise operators have been printed by then.
std::string printAttributes(const Attributes& attributes) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return std::string(); },
          [](const Number&) { return std::string(); },
          [](PointwiseOp) { return std::string(); },
          [](const RandomStream& stream) { return concat(" stream ", stream.number); },
          [](const CountedAxes& counted) { return concat(" over ", join(counted.axes, ", ")); },
          [](const ReducedAxes& reduced) {
            return reduced.axes.empty() ? "" : concat(" over ", join(reduced.axes, ", "));
          },
          [](const DigitPlace& digit) { return concat(" number ", digit.place); },
          [](const Scattering& each) {
            return concat(" over ", join(each.summed, ", "), " along ", each.axis);
          },
          [](const Along& along) { return concat(" along ", along.axis); },
          [](const Part& part) { return concat(" at ", part.axis, " = ", part.index); },
          [](const Factors& factors) {
            return concat(" as ", factors.whole, " = ", join(factors.parts, " x "));
          },
          [](const Pieces& pieces) {
            return concat(" as ", pieces.whole, " = ", join(pieces.parts, " + "));
          },
          [](const Piece& piece) {
            return concat(" piece ", piece.index, " of ", piece.of.whole, " = ",
                          join(piece.of.parts, " + "));
          },
          [](const Renaming& names) { return concat(" from ", names.from, " to ", names.to); },
      },
      attributes);
}

}  // namespace

std::string printType(DataType dtype, const Axes& axes) {
  return concat(info(dtype).name, '[', join(axes, ", "), ']');
}

std::string printNode(const Graph& graph, NodeId id) {
  const auto name = [&](NodeId each) { return identifier(graph, each); };
  const Node& node = graph[id];
  // A constant has no operands, so its number stands in their place.
  const std::string arguments =
      node.op == Op::Constant ? concat(node.get<Number>().value) : join(node.operands, ", ", name);
  return concat(name(id), ": ", printType(node.dtype, node.axes), " = ", opName(node), '(',
                arguments, ')', printAttributes(node.attributes),
                node.inChunks ? ", in chunks" : "");
}

std::string printRange(const Graph& graph, const IndexRange& range) {
  return concat("require ", identifier(graph, range.values), range.isLength ? " up to " : " below ",
                "the size of ", range.axis, range.ignored ? concat(", or ", *range.ignored) : "");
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
  for (const IndexRange& range : graph.ranges) {
    text << printRange(graph, range) << '\n';
  }
  return text.str();
}

}  // namespace nvfuser_bench::compiler
