#pragma once

#include <ATen/core/Tensor.h>

#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

// Runs a kernel that is a KernelPlan::libraryProduct, on the tensors of its buffers.
void runLibraryProduct(const Program& program, const KernelPlan& kernel,
                       const std::vector<at::Tensor>& tensors);

}  // namespace nvfuser_bench::compiler
