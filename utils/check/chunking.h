#pragma once

#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench {

// Cuts a case into chunks along an axis that nothing reduces, so that each chunk is a smaller case
// of its own. This bounds the memory of the float64 reference.
struct Chunking {
  std::string axis{};  // Empty if no axis can be cut, or the case is small.
  int64_t extent = 1;
  int64_t width = 1;
  int64_t elements = 0;  // The size of a chunk's largest tensor.
};

Axes reducedAxes(const compiler::Graph& graph);

Chunking chunkingOf(const compiler::Graph& graph, const compiler::Extents& extents,
                    int64_t wantedElements);

// The size of the check's chunks. On a CPU they fit in the caches, and on a GPU they are large
// enough to hide the cost of launches.
inline int64_t checkedElements(bool onCuda) { return int64_t{1} << (onCuda ? 24 : 18); }

}  // namespace nvfuser_bench
