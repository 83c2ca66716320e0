// The text of the files in kernels/, which are compiled at run time.
#pragma once

#include "fusions/compiler/codegen/runtime_headers.h"

namespace nvfuser_bench {

inline constexpr compiler::RuntimeHeader kHostRoofline[]{
#include "host_roofline.inc"
};

inline constexpr compiler::RuntimeHeader kGpuHarness[]{
#include "harness.inc"
};

}  // namespace nvfuser_bench
