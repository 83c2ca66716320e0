#pragma once

#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

// No kernel gains from more alignment than this.
constexpr int64_t kMaxAlignment = 16;

// Where a tensor's elements lie. Strides count elements.
struct Layout {
  Sizes sizes;
  Sizes strides;
  int64_t alignment = kMaxAlignment;  // of its first element, in bytes
  int64_t offset = 0;                 // of a view, from the first element of its base

  bool operator==(const Layout&) const = default;
};

// A layout without gaps. `order` lists the dimensions from outermost to innermost.
inline Layout denseLayout(const Sizes& sizes, const std::vector<int>& order) {
  Layout layout{sizes, Sizes(sizes.size())};
  int64_t stride = 1;
  for (auto dimension = order.rbegin(); dimension != order.rend(); ++dimension) {
    layout.strides[*dimension] = stride;
    stride *= std::max<int64_t>(sizes[*dimension], 1);
  }
  return layout;
}

}  // namespace nvfuser_bench::compiler
