#pragma once

#include "baselines/transformer.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

// The names of a module's arguments.
std::vector<std::string> argumentsOf(Module::Kind kind);

// Refuses an `embed` that the heads do not divide.
std::vector<Input> transformerInputs(const Module& module, const Shape& shape);

}  // namespace nvfuser_bench
