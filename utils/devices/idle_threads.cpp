#include "utils/devices/idle_threads.h"

#include <filesystem>
#include <fstream>
#include <string>

#include "utils/timing/clock.h"

namespace nvfuser_bench {

namespace {

constexpr double kLongestWaitSeconds = 0.05;

// A thread's state follows its name, as in "712 (python) R 1 712".
int runningThreads() {
  int running = 0;
  std::error_code absent;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", absent)) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    running += line.substr(line.rfind(')') + 1).starts_with(" R") ? 1 : 0;
  }
  return running;
}

}  // namespace

void awaitIdleThreads() {
  Clock clock;
  const double end = clock.now() + kLongestWaitSeconds;
  while (runningThreads() > 1 && clock.now() < end) {
  }
}

}  // namespace nvfuser_bench
