#pragma once

#include <functional>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// Runs `work` as if each of its ATen operators rounded to `dtype`, in a random direction. That
// includes the operators of a backward pass, and the values that are saved for it. A value that the
// type holds exactly is not moved, so inputs, counts and ties stay as they are.
//
// How far this moves a reference's results is how sensitive the case is to rounding. It needs no
// help from the reference, which can be any function of float64 or float32 tensors. The same
// `trial` gives the same noise.
void runWithRoundingNoise(DataType dtype, int trial, const std::function<void()>& work);

}  // namespace nvfuser_bench
