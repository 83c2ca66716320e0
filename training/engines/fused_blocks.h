#pragma once

#include "training/engines/engine.h"

namespace nvfuser_bench::training {

// Builds the fusion of a block whose first input has the type `source`. Its values get the types
// that autocast gives them in the eager block.
compiler::Graph graphOf(const Block& block, c10::ScalarType source, const Precision& precision,
                        double dropout, bool onCuda);

// Converts integer inputs to float32. The compiler has no integer types, and float32 holds a label
// exactly.
Tensors withFloatLabels(Tensors inputs);

}  // namespace nvfuser_bench::training
