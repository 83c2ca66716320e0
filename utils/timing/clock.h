#pragma once

#include <chrono>
#include <thread>

namespace nvfuser_bench {

// The steady clock, in seconds. Its methods are virtual so that tests can fake time.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual double now() {
    static const auto kStart = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - kStart).count();
  }

  virtual void sleep(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }
};

}  // namespace nvfuser_bench
