#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// activation(gate) * up, between the products of a gated feed-forward block.
void setupSwiGlu(Fusion& fusion, DataType dtype);
void setupGeGlu(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
