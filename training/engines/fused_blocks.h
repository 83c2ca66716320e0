#pragma once

#include "training/engines/engine.h"

namespace nvfuser_bench::training {

// Builds the fusion of a block whose activations have the type `source`. Its values get the types
// that autocast gives them in the eager block.
compiler::Graph graphOf(const Block& block, c10::ScalarType source, const Precision& precision,
                        double dropout, bool onCuda);

// Returns the type of a block's first input that is not ids.
c10::ScalarType sourceTypeOf(const Tensors& inputs);

}  // namespace nvfuser_bench::training
