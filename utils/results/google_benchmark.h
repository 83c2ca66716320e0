// All dealings with Google Benchmark's runner, whose versions 1.7.1 to 1.9.5 differ only here.
#pragma once

#include "utils/devices/device.h"
#include "utils/options/options.h"
#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

struct GoogleBenchmarkRun {
  const std::string& programName;
  const Options& options;
  const Context& context;
  bool onCuda;
  const Ledger& ledger;
  const EarlierRun& earlier;
  // Enters one repetition of a row in the ledger.
  std::function<void(size_t row)> measure;
  // Called after each row, with a function that gives the text for --benchmark_out so far.
  std::function<void(const std::function<std::string()>&)> checkpoint;
};

// The library orders and repeats the rows, and prints them. Returns the text for --benchmark_out.
std::string runWithGoogleBenchmark(const std::vector<ListedRow>& rows,
                                   const GoogleBenchmarkRun& run);

}  // namespace nvfuser_bench
