#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::inline built_in {

// activation(gate) * up, between the products of a gated feed-forward block.
void setupSwiGlu(Fusion& fusion, DataType dtype);
void setupGeGlu(Fusion& fusion, DataType dtype);

}  // namespace nvfuser_bench::inline built_in
