// Google Benchmark asks for one repetition of one row at a time, but the rows of a case are timed
// together. So the first row that needs a repetition has it measured for all of them.
#pragma once

#include "utils/options/options.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench {

// What to measure while a case is in memory.
struct Visit {
  int repetitions = 0;
  bool isLast = false;
};

class RepetitionRequests {
 public:
  // Counts a request for the row's next repetition. The visit is empty if the ledger can answer it.
  Visit next(const std::string& row, const Ledger& ledger, const Options& options) {
    const int wanted = ++counts_[row];
    const std::vector<Measurement>* had = ledger.measurements(row);
    if (ledger.isDropped(row) || (had != nullptr && std::ssize(*had) >= wanted)) {
      return {};
    }
    // Random interleaving is meant to spread a row's repetitions over the whole run.
    return options.interleaves ? Visit{1, wanted == options.repetitions}
                               : Visit{options.repetitions, true};
  }

 private:
  std::map<std::string, int> counts_;
};

}  // namespace nvfuser_bench
