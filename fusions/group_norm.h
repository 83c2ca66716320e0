#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// A group norm with 32 groups, then SiLU, as in the U-Net of a diffusion model.
void setupGroupNorm(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
