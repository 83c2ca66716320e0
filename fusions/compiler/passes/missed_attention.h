// Graphs that look like attention, but lack the pattern of the tiled kernel.
#pragma once

#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

// A product, a softmax and a second product that findAttention() does not match.
struct MissedAttention {
  // Only `scores`, `exponentials` and `key` are set, with `query` and `batch` for bandOf().
  Attention parts;
  std::string reason;
};

// Given `backward`, the backward pass of `forward`, these two describe that pass. It can miss the
// pattern although the forward pass has it. The graphs are simplified, and the parts are nodes of
// `forward`.

std::vector<MissedAttention> findMissedAttention(const Graph& forward, const Graph* backward);

// What to add to the flops of the pass, so that its missed attention counts as tiled attention
// does: nothing for masked scores, and in a backward pass the product that computes the scores
// again.
double flopsAsIfTiled(const Graph& forward, const Graph* backward, const Extents& extents);

}  // namespace nvfuser_bench::compiler
