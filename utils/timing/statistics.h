#pragma once

#include <cstdint>
#include <vector>

#include "utils/timing/sample.h"

namespace nvfuser_bench {

struct Statistics {
  int64_t samples = 0;
  double seconds = 0;  // this and the next two are medians
  double hostSeconds = 0;
  double clockMHz = 0;
  double noise = 0;             // the interquartile range over the median
  double uncertainty = 0;       // half the median's 95% confidence interval, over the median
  bool throttled = false;       // in any sample
  std::vector<double> times{};  // of the samples, in the order taken
};

struct Distribution {
  double least;
  double mean;
  double deviation;  // of a sample, with n - 1; 0 for a single one
  double most;
};

Statistics summarise(const std::vector<Sample>& samples);

Distribution distributionOf(const std::vector<double>& values);
// Interpolates between the nearest two.
double percentile(std::vector<double> values, double share);
double median(std::vector<double> values);
double geometricMean(const std::vector<double>& values);

}  // namespace nvfuser_bench
