// Which scores of an attention can matter, as far as the positions alone tell.
#pragma once

#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

// A score has no weight unless key - query lies in [lowest, highest]. Causal: highest is 0.
struct Band {
  int64_t lowest;
  int64_t highest;
};

Band bandOf(const Graph& graph, const Attention& attention, const Extents& extents);

// The arithmetic of a simplified graph that lies outside its bands, which nobody needs to do.
double maskedFlops(const Graph& graph, const Extents& extents);

}  // namespace nvfuser_bench::compiler
