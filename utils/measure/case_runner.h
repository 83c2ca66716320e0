#pragma once

#include "utils/cases/limits.h"
#include "utils/devices/device.h"
#include "utils/measure/profiler.h"

namespace nvfuser_bench {

// Takes rows through the measuring protocol, in any order, and holds one case's memory at a time.
class CaseRunner {
 public:
  CaseRunner(Device& device, const Options& options, const Limits& limits, Ledger& ledger,
             Profiler& profiler);
  ~CaseRunner();
  CaseRunner(const CaseRunner&) = delete;
  CaseRunner& operator=(const CaseRunner&) = delete;

  // Enters one repetition of the row in the ledger, or the reason why it has none.
  void measure(const Case& selected, const Row& row);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nvfuser_bench
