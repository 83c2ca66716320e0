#pragma once

#include "training/optimizers/optimizer.h"

namespace nvfuser_bench::training {

// Returns the fusions that update parameters of one type, by name.
std::map<std::string, compiler::Graph> optimizerGraphs(OptimizerKind kind, DataType dtype);

}  // namespace nvfuser_bench::training
