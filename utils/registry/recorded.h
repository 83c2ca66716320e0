// What sets apart a family that comes from a recorded PyTorch graph.
#pragma once

#include <c10/core/ScalarType.h>

#include "fusions/compiler/ir/cost.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

struct RecordedInput {
  Shape strides;
  c10::ScalarType type;
  std::function<at::Tensor()> values{};  // Null where random ones will do.
};

struct RecordedRegion {
  // A region that the compiler does not take has no graph, and so no check and no row but ATen's.
  struct Unfused {
    compiler::Graph forms;  // Only inputs and outputs.
    compiler::Cost cost;
    std::vector<int> seeded;  // The outputs that get a gradient.
    std::vector<Input> gradients{};
    std::string whyUntimed{};
  };

  std::vector<int> differentiated;  // The inputs that need a gradient.
  Axes wholeAxes{};                 // The reference cannot take a slice along these.
  // A variant takes and returns the tensors of the PyTorch code, whose shapes are not the fusion's.
  std::function<Implementation(const Implementation&)> adaptVariant{};
  std::optional<Unfused> unfused{};
};

Family withRecording(const Family& family, RecordedRegion recorded);

}  // namespace nvfuser_bench
