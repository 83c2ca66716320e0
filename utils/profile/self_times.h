#pragma once

#include <map>
#include <vector>

#include "utils/profile/event.h"

namespace nvfuser_bench {

struct SelfTime {
  std::vector<double> seconds;  // The time in each iteration.
  int64_t calls = 0;            // The total over all iterations.
  // False if the time must be left out of a total: another entry includes it, or it is host time in
  // a GPU's profile.
  bool addsUp = true;
};

// Returns the self time of each name within the iterations. On a CPU, that is an operator's time
// less that of the operators that it calls. On a GPU, it is the device time of the work that the
// operator queued itself. There, kernels also get entries of their own, and so do runtime calls,
// with their host time.
std::map<std::string, SelfTime> selfTimes(std::vector<Event> events, bool onCuda);

}  // namespace nvfuser_bench
