#include "fusions/compiler/passes/view_layout.h"

#include <numeric>

#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

View describeView(BufferId base, const Attributes& attributes, const Axes& axes) {
  View view{base, mapped(axes, [](const std::string& axis) { return View::Step{axis}; })};
  const auto stepAlong = [&](const std::string& axis) -> View::Step& {
    return view.steps[indexOf(axes, axis)];
  };
  if (const auto* renaming = std::get_if<Renaming>(&attributes)) {
    stepAlong(renaming->to) = {renaming->from};
  } else if (const auto* part = std::get_if<Part>(&attributes)) {
    view.start = {part->axis, part->index};
  } else if (const auto* piece = std::get_if<Piece>(&attributes)) {
    const auto& [whole, parts] = piece->of;
    stepAlong(piece->axis()) = {whole};
    view.start = {whole, 0, Axes(parts.begin(), parts.begin() + piece->index)};
  } else if (!std::holds_alternative<DigitPlace>(attributes)) {
    const auto& [whole, parts] = std::get<Factors>(attributes);
    for (auto factor = parts.begin(); factor != parts.end(); ++factor) {
      stepAlong(*factor) = {whole, Axes(factor + 1, parts.end())};
    }
  }
  return view;
}

void layOutViews(const Program& program, const Extents& extents, std::vector<Layout>& buffers) {
  for (size_t index = 0; index < buffers.size(); ++index) {
    const std::optional<View>& view = program.buffers[index].view;
    if (!view) {
      continue;
    }
    const Buffer& base = program.buffers[view->base];
    const Layout& whole = buffers[view->base];
    Layout& layout = buffers[index];
    layout.strides = mapped(view->steps, [&](const View::Step& step) {
      return strideAlong(base, whole, step.axis) * extents.wholeCount(step.innerFactors);
    });
    if (const auto& start = view->start) {
      const Sizes skipped = extents.storedSizes(start->earlierPieces);
      layout.offset = strideAlong(base, whole, start->axis) *
                      std::accumulate(skipped.begin(), skipped.end(), start->index);
    }
    layout.alignment = std::gcd(whole.alignment, layout.offset * info(base.dtype).bytes);
    if (const std::optional<Lookup>& lookup = program.buffers[index].lookup) {
      layout.alignment = std::gcd(layout.alignment,
                                  strideAlong(base, whole, lookup->axis) * info(base.dtype).bytes);
    }
  }
}

Axes orderOfBase(const Buffer& view, const Axes& order) {
  Axes result;
  for (const std::string& axis : without(order, without(order, view.axes))) {
    // A merged axis takes the place of its innermost factor.
    if (const View::Step& step = view.view->steps[indexOf(view.axes, axis)];
        step.innerFactors.empty()) {
      result.push_back(step.axis);
    }
  }
  return result;
}

}  // namespace nvfuser_bench::compiler
