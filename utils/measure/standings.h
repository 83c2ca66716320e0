// Draws the conclusions from one set of rounds: each row's speed-up, and whether to doubt it.
#pragma once

#include "utils/results/ledger.h"

namespace nvfuser_bench {

// Reads are faster than writes, so a row that mostly reads can beat the copy, but not by this much.
constexpr double kHighestRoofline = 2;

// What a row's time is, of its samples.
enum class Average { Median, Mean };

struct TimedRow {
  std::string name;
  bool isBaseline;
  Series samples;
  Measurement measurement;
  bool isPeer = false;

  bool isRival() const { return isBaseline || isPeer; }
};

// Returns what disturbed the samples, or nothing if that reached too few to move their average.
std::string disturbanceOf(const Series& samples, Average average);

// Records one repetition of those rows that the ledger has not dropped, each with its speed-up over
// the fastest baseline among them, and its lead over the fastest rival. It marks the rows whose own
// samples or whose rivals' were disturbed, and those with an impossible share of the roofline.
void recordTogether(std::vector<TimedRow> rows, Average average, Ledger& ledger);

}  // namespace nvfuser_bench
