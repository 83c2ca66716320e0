#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

void setupBiasGelu(Fusion& fusion, DataType dtype);

inline namespace built_in {
void setupBiasGeluTanh(Fusion& fusion, DataType dtype);
}  // namespace built_in

}  // namespace nvfuser_bench
