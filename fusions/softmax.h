#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// A softmax over the contiguous axis of a matrix, and one over its strided axis.
void setupSoftmaxInner(Fusion& fusion, DataType dtype);
void setupSoftmaxOuter(Fusion& fusion, DataType dtype);

// What lies between the two products of attention with heads of 64: scale, mask, softmax and
// dropout. Takes the scores and an additive mask of the keys.
void setupScaleMaskSoftmaxDropout(Fusion& fusion, DataType dtype);

inline namespace built_in {
// The same without its dropout.
void setupScaleMaskSoftmax(Fusion& fusion, DataType dtype);
}  // namespace built_in

}  // namespace nvfuser_bench
