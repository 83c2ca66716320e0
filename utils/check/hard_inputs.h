// Inputs on which a kernel's shortcuts fail. They are derived from the setup function, so a family
// needs to say nothing about them.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "nvfuser_bench/benchmark.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

// Slices take turns: two kinds of hardship, and then ordinary values.
constexpr int64_t kHardshipCycle = 3;

// Changes an input to x * factor + offset. Slice i along `axis` takes entry i mod 3, and an input
// that lacks the axis takes the first throughout.
struct Hardship {
  int input = 0;
  std::string axis{};
  std::array<double, kHardshipCycle> factors{1, 1, 1};
  std::array<double, kHardshipCycle> offsets{};
};

// Returns one list for each run of the second pass:
//   - For a softmax, rows of scores are moved by about +128 and -128, where exp() leaves float32.
//   - For a norm, slices get a variance near eps, and a mean far above their spread.
// An operation with neither gets one empty list.
std::vector<std::vector<Hardship>> hardshipsOf(const Operation& operation,
                                               const std::vector<Input>& inputs);

// Changes the tensors of Operation::inputs() in place.
void impose(const std::vector<Hardship>& hardships, const Operation& operation,
            const Tensors& inputs);

}  // namespace nvfuser_bench
