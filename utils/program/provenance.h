#pragma once

#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// The keys that a result's context gets beside Google Benchmark's own. Every device has the same.
Context describeRun(const Options& options, const Context& libTorch, const Context& device);

}  // namespace nvfuser_bench
