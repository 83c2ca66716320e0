#pragma once

#include <string>

#include "fusions/compiler/codegen/kernel_cache.h"

namespace nvfuser_bench::compiler {

struct Cubin {
  std::string image;
  // From the assembler's report, each the largest over the source's kernels.
  int registers = 0;
  int localBytes = 0;  // spills, and arrays that could not stay in registers
};

// False in a build that found no NVRTC, where the rest of this header throws Error.
bool hasNvrtc();

// For example "NVRTC 13.0".
std::string describeNvrtc();

// Needs no GPU. `architecture` is 90 for sm_90.
Cubin compileCuda(const std::string& source, int architecture, KernelCache& cache);

// The same with line information. It names files in `folder`, which get the source and its headers.
Cubin compileCudaWithLines(const std::string& source, int architecture,
                           const std::filesystem::path& folder);

}  // namespace nvfuser_bench::compiler
