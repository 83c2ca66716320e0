// Where the elements of a view lie in its base.
#pragma once

#include "fusions/compiler/passes/layout.h"
#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// Describes the view of `base` that has `attributes`, with its axes in the order of `axes`.
View describeView(BufferId base, const Attributes& attributes, const Axes& axes);

// Derives each view's layout from its base's.
void layOutViews(const Program& program, const Extents& extents, std::vector<Layout>& buffers);

// For a view that covers its base: the order of the base's axes that stores the view's axes as
// nearly as possible in `order`, outermost first.
Axes orderOfBase(const Buffer& view, const Axes& order);

}  // namespace nvfuser_bench::compiler
