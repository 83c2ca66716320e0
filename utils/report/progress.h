#pragma once

#include <ostream>

#include "utils/timing/clock.h"

namespace nvfuser_bench {

// A progress line that shows the current row and an estimate of the time left.
class Progress {
 public:
  // Prints nothing if `out` is null. A step's weight may be in any unit that is proportional to its
  // time.
  Progress(std::ostream* out, Clock& clock, int steps, double totalWeight, int columns);

  void begin(const std::string& name);
  void end(double weight);

 private:
  std::ostream* out_;
  Clock& clock_;
  int steps_;
  double totalWeight_;
  int columns_;
  double start_;
  int stepsDone_ = 0;
  double weightDone_ = 0;
};

}  // namespace nvfuser_bench
