// Compares two contestants of the same rounds.
#pragma once

#include "utils/timing/sample.h"

namespace nvfuser_bench {

struct Ratio {
  double median;
  // The median's 95% confidence interval. After a single round both ends equal the median.
  double low;
  double high;
};

// Divides the times within each round that both had, and summarises those ratios. Whatever slowed a
// whole round cancels out.
Ratio ratioWithinRounds(const Series& numerator, const Series& denominator);

}  // namespace nvfuser_bench
