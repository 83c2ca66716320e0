#pragma once

#include <vector>

#include "utils/profile/event.h"
#include "utils/timing/sample.h"

namespace nvfuser_bench {

// Runs `work` under Kineto, LibTorch's profiler. `work` must wait for the GPU before it returns.
std::vector<Event> recordEvents(const Call& work, bool onCuda);

}  // namespace nvfuser_bench
