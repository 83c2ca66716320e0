#pragma once

#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// Gives every variant the same LibTorch settings, and returns them for the results' context.
Context configureLibTorch(const Options& options);

}  // namespace nvfuser_bench
