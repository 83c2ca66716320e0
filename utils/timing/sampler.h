// Decides how many samples a row gets. Time budgets are wall-clock time, including cache flushes.
#pragma once

#include <optional>

#include "utils/timing/clock.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

constexpr int64_t kMaxSamples = 10'000'000;

// A sample taken while the GPU is throttled is taken again. Once that has used up this much time,
// such samples are kept.
constexpr double kThrottleRetrySeconds = 0.25;

struct SamplingRule {
  int64_t minSamples;
  // Sampling stops once Statistics::uncertainty is this low. A negative value turns that off.
  double uncertainty;
  double budgetSeconds;

  static SamplingRule exactly(int64_t samples) { return {samples, -1, 0}; }
  SamplingRule lasting(double seconds) const { return {minSamples, -1, seconds}; }
};

Statistics sampleByRule(const std::function<Sample()>& takeSample, const SamplingRule& rule,
                        Clock& clock);

}  // namespace nvfuser_bench
