#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// Rotary position embedding of the queries and keys. The tables of cosines and sines have one
// column for each pair of elements, and get no gradient.
void setupRope(Fusion& fusion, DataType dtype);

// The same after an RMS norm over each head, as in Qwen3. The two weights are the last inputs.
void setupQkNormRope(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
