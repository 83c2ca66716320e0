// What the CUDA schedulers of attention need to know about a kernel's tensors.
#pragma once

#include "fusions/compiler/passes/tiled.h"

namespace nvfuser_bench::compiler {

// "Aligned" means that 16 bytes can move at a time.
struct AttentionOperands {
  bool resultsAligned = true;
  bool matricesAligned = true;
  bool randomsAligned = true;
  int randoms = 0;
  int alongKeys = 0;  // tensors that generated code reads for each score
  bool usesPositions = false;
};

// The kernel must have a nest.
AttentionOperands operandsOf(const TiledKernel& kernel);

}  // namespace nvfuser_bench::compiler
