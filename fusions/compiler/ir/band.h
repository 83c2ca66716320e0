// Finds which scores of an attention are masked by their positions alone, as in a causal mask.
#pragma once

#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

// The diagonals of the score matrix that can have weight: those with key - query in [lowest,
// highest]. A causal mask has highest = 0.
struct Band {
  int64_t lowest;
  int64_t highest;
};

Band bandOf(const Graph& graph, const Attention& attention, const Extents& extents);

// The share of the scores that lie outside the band.
double maskedShare(const Graph& graph, const Attention& attention, const Extents& extents);

// The flops of a simplified graph that lie outside its bands. No implementation has to do them, so
// they do not count as a row's work.
double maskedFlops(const Graph& graph, const Extents& extents);

}  // namespace nvfuser_bench::compiler
