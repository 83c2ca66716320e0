#pragma once

#include <functional>

#include "fusions/compiler/ir/graph_access.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

inline compiler::Graph graphOf(const std::function<void(Fusion&)>& setup) {
  Fusion fusion;
  setup(fusion);
  return compiler::GraphAccess::graph(fusion);
}

inline compiler::Graph graphOf(void (*setup)(Fusion&, DataType), DataType dtype) {
  return graphOf([&](Fusion& fusion) { setup(fusion, dtype); });
}

}  // namespace nvfuser_bench
