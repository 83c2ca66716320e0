#pragma once

#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// Returns the keys that this program adds to Google Benchmark's context. They are the same on every
// device.
Context describeRun(const Options& options, const Context& libTorch, const Context& device);

// Refuses a key of --benchmark_context that is in `context`, or that other runs have.
void checkUserContext(const Options& options, const Context& context);

}  // namespace nvfuser_bench
