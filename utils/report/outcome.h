// What the summaries say about a row and about a group of rows.
#pragma once

#include "utils/results/ledger.h"

namespace nvfuser_bench {

// One row, over all its repetitions.
struct Outcome {
  const Measurement* first;
  double seconds;  // This and the roofline are medians.
  double roofline;
  // The median of the repetitions' speed-ups. With several, the interval is the median one, widened
  // to hold the central 95% of their ratios.
  std::optional<Speedup> speedup;
  std::string disturbance;  // That of the first repetition that has one.
  std::optional<Speedup> lead{};
};

// Returns nothing for a row without a time.
std::optional<Outcome> outcomeOf(const std::string& row, const Ledger& ledger);

// The time of a smaller case can be mostly the cost of a call, so its speed-up says little about
// the kernel, and means are given apart.
constexpr int64_t kLargeCaseBytes = 16 * kMiB;

// Collects the figures of the rows that were not disturbed.
struct Means {
  struct Part {
    std::vector<double> speedups;
    std::vector<double> rooflines;
  };

  void add(const Outcome& outcome);

  Part all;
  Part small;
  Part large;
  int disturbed = 0;
};

// Formats the geometric mean with two decimals and `suffix`, or gives "-" if there are no values.
std::string spellMean(const std::vector<double>& values, const char* suffix = "");

}  // namespace nvfuser_bench
