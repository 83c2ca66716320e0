#pragma once

#include <cstdint>
#include <vector>

#include "utils/timing/sample.h"

namespace nvfuser_bench {

struct Statistics {
  int64_t samples = 0;
  double seconds = 0;  // This field and the next two are medians.
  double hostSeconds = 0;
  double clockMHz = 0;
  double noise = 0;             // The interquartile range, divided by the median.
  double uncertainty = 0;       // Half the median's 95% confidence interval, relative to it.
  bool throttled = false;       // True if any sample was.
  std::vector<double> times{};  // The samples, in the order taken.
};

struct Distribution {
  double least;
  double mean;
  double deviation;  // The sample standard deviation, or 0 for a single value.
  double most;
};

Statistics summarise(const std::vector<Sample>& samples);

Distribution distributionOf(const std::vector<double>& values);
// `share` runs from 0 to 1. The result is interpolated between the two nearest values.
double percentile(std::vector<double> values, double share);
double median(std::vector<double> values);
double geometricMean(const std::vector<double>& values);

}  // namespace nvfuser_bench
