#pragma once

#include <vector>

#include "utils/profile/event.h"

namespace nvfuser_bench {

// In the Trace Event format, with Kineto's categories.
std::string chromeTrace(const std::vector<Event>& events);

}  // namespace nvfuser_bench
