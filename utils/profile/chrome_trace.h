#pragma once

#include <vector>

#include "utils/profile/event.h"

namespace nvfuser_bench {

// Writes the events in Chrome's Trace Event format, with the categories that Kineto uses.
std::string chromeTrace(const std::vector<Event>& events);

}  // namespace nvfuser_bench
