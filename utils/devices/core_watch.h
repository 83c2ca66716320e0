// Asks Linux whether this process's threads were kept from running. The threads of a call wait for
// each other, so one thread that loses its core holds up the whole call.
#pragma once

#include <filesystem>
#include <map>

#include "utils/timing/sample.h"

namespace nvfuser_bench {

// Counters that only rise.
struct SchedulerCounts {
  struct Thread {
    double waitSeconds = 0;  // The time that it was ready to run, but had no core.
    int64_t arrivals = 0;    // How often it was given a core.
  };

  std::map<std::string, Thread> threads{};  // Empty if the kernel keeps no such statistics.
  // The time that a hypervisor gave to other machines, for each core that the process may use.
  std::map<int, double> stolenSeconds{};
  int64_t preemptions = 0;  // The process's involuntary context switches.
};

SchedulerCounts readSchedulerCounts(const std::filesystem::path& root = "/");

// Judges a sample of that length by the counts from before and after it.
Disturbance disturbanceBetween(const SchedulerCounts& before, const SchedulerCounts& after,
                               double sampleSeconds);

// Takes the sample, and sets its disturbance.
Sample watchCores(const std::function<Sample()>& takeSample);

}  // namespace nvfuser_bench
