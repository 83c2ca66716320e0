#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// The mean loss over the int64 labels that are not -100. The first takes the logits. The second
// takes the operands of the product that makes them, and never stores them whole.
void setupCrossEntropy(Fusion& fusion, DataType dtype);
void setupLinearCrossEntropy(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
