#pragma once

#include <map>

#include "tests/cuda_stand_in/kernel.h"

namespace nvfuser_bench::stand_in {

// The kernels in compiled code, by name. Refuses what is no cubin, or one for another GPU.
std::map<std::string, Kernel> kernelsInCubin(const void* image);

}  // namespace nvfuser_bench::stand_in
