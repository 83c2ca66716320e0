// Draws the inputs that hold whole numbers, such as labels, token ids and lengths. That needs no
// tensor, so a case's limits and cost can depend on them before it runs.
#pragma once

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

bool drawsIntegers(const Input& input);

// Returns the least and the greatest number other than `except` that the generator can give, and
// its replacement if it has one. The list is empty for an input without elements.
std::vector<int64_t> extremesOf(const Input& input, std::optional<int64_t> except = std::nullopt);

// Returns the elements in row-major order. `position` is the input's place among the fusion's.
std::vector<int64_t> integersOf(const Input& input, int64_t position, int draw);

}  // namespace nvfuser_bench
