#include "fusions/compiler/ir/views.h"

#include "base/algorithms.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench::compiler {

namespace {

Axes replaced(Axes axes, const std::string& axis, const Axes& replacement) {
  const auto place = axes.erase(axes.begin() + indexOf(axes, axis));
  axes.insert(place, replacement.begin(), replacement.end());
  return axes;
}

}  // namespace

Attributes viewOfOperand(const Node& join, int index) {
  if (const auto* along = std::get_if<Along>(&join.attributes)) {
    return Part{along->axis, index};
  }
  if (const auto* pieces = std::get_if<Pieces>(&join.attributes)) {
    return Piece{*pieces, index};
  }
  return join.get<Factors>();
}

InverseJoin inverseOf(const Graph& graph, const Node& view) {
  const Node& whole = graph[view.operands[0]];
  const auto joinWith = [&](Op op, const Attributes& attributes) {
    return Node{.op = op, .dtype = whole.dtype, .axes = whole.axes, .attributes = attributes};
  };
  if (const auto* part = std::get_if<Part>(&view.attributes)) {
    return {joinWith(Op::Stack, Along{part->axis}), part->index};
  }
  if (const auto* piece = std::get_if<Piece>(&view.attributes)) {
    return {joinWith(Op::Concatenate, piece->of), piece->index};
  }
  return {joinWith(Op::Merge, view.get<Factors>()), 0};
}

int operandCount(const Graph& graph, const Node& join) {
  if (const auto* along = std::get_if<Along>(&join.attributes)) {
    return static_cast<int>(graph.sizes.fixed.at(along->axis));
  }
  const auto* pieces = std::get_if<Pieces>(&join.attributes);
  return pieces != nullptr ? static_cast<int>(pieces->parts.size()) : 1;
}

Axes axesOfView(const Axes& whole, const Attributes& attributes) {
  if (const auto* renaming = std::get_if<Renaming>(&attributes)) {
    return replaced(whole, renaming->from, {renaming->to});
  }
  if (const auto* part = std::get_if<Part>(&attributes)) {
    return replaced(whole, part->axis, {});
  }
  if (const auto* piece = std::get_if<Piece>(&attributes)) {
    return replaced(whole, piece->of.whole, {piece->axis()});
  }
  if (std::holds_alternative<DigitPlace>(attributes)) {
    return whole;
  }
  const auto& factors = std::get<Factors>(attributes);
  return replaced(whole, factors.whole, factors.parts);
}

Value addView(const Value& whole, const Attributes& attributes) {
  const Op op = std::holds_alternative<Renaming>(attributes)     ? Op::Rename
                : std::holds_alternative<Part>(attributes)       ? Op::Select
                : std::holds_alternative<Piece>(attributes)      ? Op::Slice
                : std::holds_alternative<DigitPlace>(attributes) ? Op::Digit
                                                                 : Op::Split;
  return addNode({.op = op,
                  .dtype = whole.dtype(),
                  .axes = axesOfView(whole.axes(), attributes),
                  .attributes = attributes},
                 {whole});
}

}  // namespace nvfuser_bench::compiler
