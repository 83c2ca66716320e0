#pragma once

#include <c10/core/Device.h>

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// The words to which a graph's range checks write a value that is out of range. They are in the
// host's memory, so reading them never waits for a GPU.
class RangeFaults {
 public:
  RangeFaults(const Graph& graph, c10::Device device);

  // Returns the word for the check of range `number`, whose axis now has `size`.
  void* wordFor(size_t number, int64_t size);

  // Throws Error once for each value that a check has found. A CPU finds it during its launch. A
  // GPU may be far behind, so there a later call is the one to throw.
  void throwIfAny();

 private:
  const Graph& graph_;
  bool isDelayed_;
  volatile int64_t* words_ = nullptr;
  std::vector<int64_t> sizes_;
};

}  // namespace nvfuser_bench::compiler
