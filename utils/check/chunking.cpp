#include "utils/check/chunking.h"

#include "base/algorithms.h"

namespace nvfuser_bench {

Axes reducedAxes(const compiler::Graph& graph) {
  Axes reduced;
  for (const compiler::Node& node : graph.nodes) {
    reduced = unionOf(reduced, node.attributeAxes());
  }
  return reduced;
}

Chunking chunkingOf(const compiler::Graph& graph, const compiler::Extents& extents,
                    int64_t wantedElements) {
  Axes largest;
  for (const compiler::Node& node : graph.nodes) {
    if (extents.count(node.axes) > extents.count(largest)) {
      largest = node.axes;
    }
  }
  const int64_t elements = extents.count(largest);
  Chunking best{.elements = elements};
  // Outer axes are tried first, since their chunks are contiguous.
  for (const std::string& axis : without(largest, reducedAxes(graph))) {
    if (best.elements <= wantedElements) {
      break;
    }
    const int64_t perIndex = elements / extents[axis];
    const int64_t width = std::max<int64_t>(1, wantedElements / perIndex);
    if (width * perIndex < best.elements) {
      best = {axis, extents[axis], width, width * perIndex};
    }
  }
  return best;
}

}  // namespace nvfuser_bench
