// Drives Google Benchmark's runner. The differences between its versions 1.7.1 to 1.9.5 are all
// handled here.
#pragma once

#include "utils/devices/device.h"
#include "utils/options/options.h"
#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"
#include "utils/results/region_entry.h"

namespace nvfuser_bench {

struct GoogleBenchmarkRun {
  const std::string& programName;
  const Options& options;
  const Context& context;
  bool onCuda;
  const Ledger& ledger;
  const EarlierRun& earlier;
  // Records one repetition of a row in the ledger.
  std::function<void(size_t row)> measure;
  // Called after each row, with a function that gives the text for --benchmark_out so far.
  std::function<void(const std::function<std::string()>&)> checkpoint;
  bool printsRows = true;  // False where the console for people takes their place.
  std::vector<RegionEntry> regions{};
};

// Has Google Benchmark order, repeat and print the rows. Returns the text for --benchmark_out.
std::string runWithGoogleBenchmark(const std::vector<ListedRow>& rows,
                                   const GoogleBenchmarkRun& run);

}  // namespace nvfuser_bench
