#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// max(a + b, 0), stored with its last two axes swapped.
void setupTranspose(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
