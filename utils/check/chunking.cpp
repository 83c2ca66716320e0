#include "utils/check/chunking.h"

#include "base/algorithms.h"

namespace nvfuser_bench {

using compiler::Factors;
using compiler::Graph;
using compiler::Node;

namespace {

// Returns the axes along which a gather's indices vary and its table does not. A cut there would
// convert the whole table once for each chunk.
Axes lookupAxes(const Graph& graph) {
  Axes axes;
  for (const Node& node : graph.nodes) {
    if (node.op == compiler::Op::Gather) {
      axes = unionOf(axes, without(graph[node.operands[1]].axes, graph[node.operands[0]].axes));
    }
  }
  return axes;
}

// Returns the axes that some operator needs whole.
Axes uncutAxes(const Operation& operation) {
  const Graph& graph = operation.fusion;
  Axes uncut = operation.recorded ? operation.recorded->wholeAxes : Axes();
  for (const Node& node : graph.nodes) {
    if (const auto* factors = std::get_if<Factors>(&node.attributes)) {
      const bool isFixed = graph.sizes.fixed.contains(factors->parts[0]);
      uncut = unionOf(uncut, {factors->parts.begin() + (isFixed ? 0 : 1), factors->parts.end()});
    } else if (!isLayoutCopy(node)) {
      uncut = unionOf(uncut, node.attributeAxes());
    }
  }
  return unionOf(operation.mean ? without(uncut, {operation.mean->axis}) : uncut,
                 lookupAxes(graph));
}

std::string outermostFactorOf(const Graph& graph, const std::string& axis) {
  for (const Factors& factors : graph.sizes.products) {
    if (factors.whole == axis) {
      return outermostFactorOf(graph, factors.parts[0]);
    }
  }
  return axis;
}

// Returns `factor`, and each axis that it is the outermost factor of.
Axes axesLedBy(const Graph& graph, const std::string& factor) {
  Axes axes{factor};
  for (size_t i = 0; i < axes.size(); ++i) {
    for (const Factors& factors : graph.sizes.products) {
      if (factors.parts[0] == axes[i]) {
        appendUnique(axes, factors.whole);
      }
    }
  }
  return axes;
}

bool canCut(const Operation& operation, const Axes& axes) {
  const auto splitsOtherwise = [&](const Factors& factors) {
    return contains(axes, factors.whole) && !contains(axes, factors.parts[0]);
  };
  return !intersects(axes, uncutAxes(operation)) &&
         !anyOf(operation.fusion.sizes.products, splitsOtherwise);
}

// Every chunk converts the inputs that it does not cut, such as the weights before a loss. Returns
// the size of the largest.
int64_t largestUncutInput(const Graph& graph, const compiler::Extents& extents, const Axes& axes) {
  int64_t largest = 0;
  for (const compiler::NodeId id : graph.inputs) {
    if (!intersects(graph[id].axes, axes)) {
      largest = std::max(largest, extents.count(graph[id].axes));
    }
  }
  return largest;
}

}  // namespace

bool isLayoutCopy(const Node& node) {
  const auto* pieces = std::get_if<compiler::Pieces>(&node.attributes);
  return pieces != nullptr && pieces->parts == Axes{pieces->whole};
}

at::Tensor Part::of(const at::Tensor& tensor, const Axes& own) const {
  at::Tensor part = tensor;
  for (const auto& [axis, multiple] : axes) {
    if (contains(own, axis)) {
      part = part.narrow(indexOf(own, axis), start * multiple, length * multiple);
    }
  }
  return part;
}

std::vector<int64_t> Part::originIn(const Axes& own) const {
  return mapped(own,
                [&](const auto& axis) { return axes.contains(axis) ? start * axes.at(axis) : 0; });
}

bool Chunking::cuts(const Axes& own) const {
  return anyOf(own, [&](const std::string& axis) { return axes.contains(axis); });
}

Chunking chunkingOf(const Operation& operation, const compiler::Extents& extents,
                    int64_t wantedElements) {
  const Graph& graph = operation.fusion;
  Axes largest;
  for (const Node& node : graph.nodes) {
    if (extents.count(node.axes) > extents.count(largest)) {
      largest = node.axes;
    }
  }
  const int64_t elements = extents.count(largest);
  Chunking best{.elements = elements};
  // Outer axes are tried first, since their chunks are contiguous.
  for (size_t i = 0; i < largest.size() && best.elements > wantedElements; ++i) {
    const Axes axes = axesLedBy(graph, outermostFactorOf(graph, largest[i]));
    if (!canCut(operation, axes)) {
      continue;
    }
    const int64_t extent = extents[axes[0]];
    const int64_t perIndex = elements / extent;
    int64_t width = std::max<int64_t>(1, wantedElements / perIndex);
    if (operation.mean && contains(axes, operation.mean->axis)) {
      width = std::max(width, largestUncutInput(graph, extents, axes) / perIndex);
    }
    // The other axes of a look-up are not cut, so its chunks would otherwise be single columns.
    if (i + 1 == largest.size() && !lookupAxes(graph).empty()) {
      width = std::max(width, kLeastInnerWidth);
    }
    if (width < extent && width * perIndex < best.elements) {
      best = {{}, extent, width, width * perIndex};
      for (const std::string& axis : axes) {
        best.axes[axis] = extents[axis] / extent;
      }
    }
  }
  return best;
}

}  // namespace nvfuser_bench
