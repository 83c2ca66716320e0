#pragma once

#include "baselines/transformer.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

// Returns the names of the sizes in a module's shape, such as batch, seq and embed.
std::vector<std::string> argumentsOf(Module::Kind kind);

// Describes the module's inputs at this shape. Refuses an `embed` that the heads do not divide.
std::vector<Input> transformerInputs(const Module& module, const Shape& shape);

}  // namespace nvfuser_bench
