#pragma once

#include <ATen/core/Tensor.h>

#include "utils/operation/operation.h"

namespace nvfuser_bench {

// True for a result of ops::contiguous.
bool isLayoutCopy(const compiler::Node& node);

// An axis along which a case is cut, and the axes whose outermost factor it is. Each has the number
// of its indices for one of the first. For example, kv_head has 1 and head has the size of a group.
using CutAxes = std::map<std::string, int64_t>;

// Some neighbouring indices along the axis that is cut. A tensor that lacks it is in a part whole.
struct Part {
  CutAxes axes{};
  int64_t start = 0;
  int64_t length = 1;

  at::Tensor of(const at::Tensor& tensor, const Axes& own) const;
  std::vector<int64_t> originIn(const Axes& own) const;
};

// Cuts a case into chunks along an axis that nothing reduces, so that each chunk is a smaller case
// of its own. This bounds the memory of the float64 reference.
struct Chunking {
  CutAxes axes{};  // Empty if no axis can be cut, or the case is small.
  int64_t extent = 1;
  int64_t width = 1;
  int64_t elements = 0;  // The size of a chunk's largest tensor.

  bool cuts(const Axes& own) const;
};

// A chunk that is narrower along a tensor's innermost axis wastes most of each cache line.
constexpr int64_t kLeastInnerWidth = 16;

Chunking chunkingOf(const Operation& operation, const compiler::Extents& extents,
                    int64_t wantedElements);

// The size of the check's chunks. On a CPU they fit in the caches, and on a GPU they are large
// enough to hide the cost of launches.
inline int64_t checkedElements(bool onCuda) { return int64_t{1} << (onCuda ? 24 : 18); }

}  // namespace nvfuser_bench
