#pragma once

#include "utils/cases/limits.h"
#include "utils/devices/device.h"
#include "utils/measure/profiler.h"

namespace nvfuser_bench {

// Checks and times the rows of operators, in any order. It holds one case in memory at a time.
class CaseRunner {
 public:
  CaseRunner(Device& device, const Options& options, const Limits& limits, Ledger& ledger,
             Profiler& profiler);
  ~CaseRunner();
  CaseRunner(const CaseRunner&) = delete;
  CaseRunner& operator=(const CaseRunner&) = delete;

  // Sees to it that the ledger has the row's next repetition, or the reason why it has none. The
  // other rows of the case get theirs at the same time.
  void measure(const Case& selected, const Row& row);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nvfuser_bench
