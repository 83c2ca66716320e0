#pragma once

#include <map>
#include <vector>

#include "utils/profile/event.h"

namespace nvfuser_bench {

struct SelfTime {
  std::vector<double> seconds;  // in each iteration
  int64_t calls = 0;            // in all of them
  // False where other entries hold the same time, or where it is not the device's.
  bool addsUp = true;
};

// By name, within the iterations. On a CPU, an operator's time less that of the operators in it.
// On a GPU, the device time of the work that it queued itself; kernels have entries of their own
// too, and runtime calls have their host time.
std::map<std::string, SelfTime> selfTimes(std::vector<Event> events, bool onCuda);

}  // namespace nvfuser_bench
