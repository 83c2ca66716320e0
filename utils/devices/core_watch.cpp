#include "utils/devices/core_watch.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

namespace nvfuser_bench {

namespace {

// A sample is disturbed if a thread lost more than this share of its time.
constexpr double kHarmlessShare = 0.05;
// A thread that wakes up waits about this long even for an idle core.
constexpr double kWakeUpSeconds = 100e-6;
// What a preemption is taken to cost where the kernel does not say. Time slices are about so long.
constexpr double kPreemptionSeconds = 1e-3;

std::map<std::string, SchedulerCounts::Thread> readThreads(const std::filesystem::path& tasks) {
  std::map<std::string, SchedulerCounts::Thread> threads;
  std::error_code absent;
  for (const auto& task : std::filesystem::directory_iterator(tasks, absent)) {
    std::ifstream file(task.path() / "schedstat");
    double running = 0;
    double waiting = 0;
    int64_t arrivals = 0;
    if (file >> running >> waiting >> arrivals && arrivals > 0) {
      threads[task.path().filename()] = {waiting * 1e-9, arrivals};
    }
  }
  return threads;
}

// Reads lines such as "cpu3 27022 24476 7588 26142 307 0 17 136". The eighth count is steal time.
std::map<int, double> readStolenSeconds(const std::filesystem::path& stat) {
  cpu_set_t usable{};
  sched_getaffinity(0, sizeof(usable), &usable);
  std::map<int, double> seconds;
  std::ifstream file(stat);
  std::string line;
  std::getline(file, line);  // The first line sums all cores.
  while (std::getline(file, line) && line.starts_with("cpu")) {
    std::istringstream fields(line.substr(3));
    int core = 0;
    fields >> core;
    std::array<int64_t, 8> ticks{};
    for (int64_t& count : ticks) {
      fields >> count;
    }
    if (CPU_ISSET(core, &usable)) {
      seconds[core] = static_cast<double>(ticks.back()) / static_cast<double>(sysconf(_SC_CLK_TCK));
    }
  }
  return seconds;
}

double longestWait(const SchedulerCounts& before, const SchedulerCounts& after) {
  if (after.threads.empty()) {
    return kPreemptionSeconds * static_cast<double>(after.preemptions - before.preemptions);
  }
  double longest = 0;
  for (const auto& [id, now] : after.threads) {
    const auto then =
        before.threads.contains(id) ? before.threads.at(id) : SchedulerCounts::Thread();
    const double usual = kWakeUpSeconds * static_cast<double>(now.arrivals - then.arrivals);
    longest = std::max(longest, now.waitSeconds - then.waitSeconds - usual);
  }
  return longest;
}

}  // namespace

SchedulerCounts readSchedulerCounts(const std::filesystem::path& root) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {readThreads(root / "proc/self/task"), readStolenSeconds(root / "proc/stat"),
          usage.ru_nivcsw};
}

Disturbance disturbanceBetween(const SchedulerCounts& before, const SchedulerCounts& after,
                               double sampleSeconds) {
  const double harmless = kHarmlessShare * sampleSeconds;
  if (longestWait(before, after) > harmless) {
    return Disturbance::LostCore;
  }
  for (const auto& [core, seconds] : after.stolenSeconds) {
    if (before.stolenSeconds.contains(core) && seconds - before.stolenSeconds.at(core) > harmless) {
      return Disturbance::StolenCore;
    }
  }
  return Disturbance::None;
}

Sample watchCores(const std::function<Sample()>& takeSample) {
  const SchedulerCounts before = readSchedulerCounts();
  Sample sample = takeSample();
  sample.disturbance = disturbanceBetween(before, readSchedulerCounts(), sample.seconds);
  return sample;
}

}  // namespace nvfuser_bench
