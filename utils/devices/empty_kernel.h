#pragma once

#include "utils/devices/device.h"

namespace nvfuser_bench {

// The context's `empty_kernel_us`: what the timer reports for a kernel that does nothing, and so
// about what it adds to every row. Empty on a CPU.
Context timeEmptyKernel(Device& device, const Protocol& protocol);

}  // namespace nvfuser_bench
