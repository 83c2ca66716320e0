#include "base/interrupt.h"

#include <atomic>
#include <csignal>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

namespace {

std::atomic<int> caught = 0;

}  // namespace

void catchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { caught = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int caughtSignal() { return caught; }

void stopIfInterrupted() {
  if (caught != 0) {
    throw Error("interrupted");
  }
}

}  // namespace nvfuser_bench
