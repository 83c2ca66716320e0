#pragma once

#include <map>

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

using Sizes = std::vector<int64_t>;

// Keeps every product of sizes, in bytes, far from overflow.
constexpr int64_t kMaxElements = int64_t{1} << 48;

// The size of every axis of a graph, read from the sizes of its inputs.
class Extents {
 public:
  // Refuses sizes that disagree, that are too large, or that break a requirement of the graph.
  Extents(const Graph& graph, const std::vector<Sizes>& inputSizes);

  // Sets the size of an axis of partial sums, which is 1 until then. Returns false if it already
  // has another size.
  bool setParts(const std::string& axis, int64_t parts) {
    return extents_.emplace(axis, parts).first->second == parts;
  }

  // For kernels that run in chunks of `length` along `axis`. After focusOn(), the axis has the size
  // that such a kernel's loops walk, and only storedSizes() and wholeCount() know the true one.
  void cutIntoChunks(const std::string& axis, int64_t length) {
    chunks_ = {axis, extents_.at(axis), length};
  }
  void focusOn(int64_t length) { extents_.at(chunks_.axis) = length; }
  Sizes storedSizes(const Axes& axes, bool holdsOneChunk = false) const;
  int64_t wholeCount(const Axes& axes) const;

  int64_t operator[](const std::string& axis) const {
    return isPartAxis(axis) && !extents_.contains(axis) ? 1 : extents_.at(axis);
  }
  Sizes sizes(const Axes& axes) const;
  int64_t count(const Axes& axes) const;

 private:
  void bind(const Node& input, const Sizes& sizes);

  struct Chunks {
    std::string axis;
    int64_t total = 0;
    int64_t length = 0;
  };

  std::map<std::string, int64_t> extents_;
  Chunks chunks_;
};

}  // namespace nvfuser_bench::compiler
