// Decides which cases are too large or too slow to run. Each reason names the flag that helps.
#pragma once

#include "utils/cases/case.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

class Limits {
 public:
  Limits(const Options& options, bool onCuda, int64_t freeBytes)
      : options_(options), onCuda_(onCuda), freeBytes_(freeBytes) {}

  // Applies the limits that need no run: a valid shape, memory, bytes and arithmetic.
  std::optional<std::string> reasonToLeaveOut(const Case& selected) const;

  // Returns the longest time that one call may take, or infinity if there is no limit.
  double callSeconds(const Case& selected) const;
  std::optional<std::string> reasonToLeaveOut(const Case& selected, double secondsPerCall) const;

 private:
  int64_t bytesNeeded(const Case& selected) const;

  const Options& options_;
  bool onCuda_;
  int64_t freeBytes_;
};

}  // namespace nvfuser_bench
