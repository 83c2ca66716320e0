#pragma once

#include "training/engines/engine.h"

namespace nvfuser_bench::training {

// The fusion of a block whose first source is of type `source`. Its types are those that autocast
// gives the eager block.
compiler::Graph graphOf(const Block& block, c10::ScalarType source, const Precision& precision,
                        double dropout, bool onCuda);

// The compiler has no integers, and float32 holds a label exactly.
Tensors withFloatLabels(Tensors inputs);

}  // namespace nvfuser_bench::training
