#pragma once

#include "utils/devices/device.h"

namespace nvfuser_bench {

// Returns the context's `empty_kernel_us`: the time of a kernel that does nothing, which is about
// what the timer adds to every row. Returns nothing on a CPU.
Context timeEmptyKernel(Device& device, const Protocol& protocol);

}  // namespace nvfuser_bench
