// Takes samples in rounds, and decides how many. Each contestant has one turn in a round, so a
// change in the machine's speed reaches all of them alike. Time budgets are wall-clock time,
// including cache flushes.
#pragma once

#include <optional>

#include "utils/timing/clock.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

constexpr int64_t kMaxSamples = 10'000'000;

// A sample taken while the GPU is throttled is taken again. Once that has used up this much time
// for each contestant, such samples are kept.
constexpr double kThrottleRetrySeconds = 0.25;

// Disturbed samples are taken again too, for this time plus this share of the time of those kept.
constexpr double kRetakeSeconds = 0.05;
constexpr double kRetakeShare = 0.25;

struct SamplingRule {
  int64_t minSamples;
  // Sampling stops once Statistics::uncertainty is this low. A negative value turns that off.
  double uncertainty;
  double budgetSeconds;
  bool retakesDisturbed = true;

  static SamplingRule exactly(int64_t samples) { return {samples, -1, 0}; }
  SamplingRule lasting(double seconds) const { return {minSamples, -1, seconds}; }
  bool isFixed() const { return uncertainty < 0; }
};

struct Contestant {
  // Returns nothing to leave the rounds, as a row does that has failed.
  std::function<std::optional<Sample>(int64_t round)> takeSample;
  SamplingRule rule;
};

// Returns each contestant's samples. One with a fixed rule stops when it has had its own count and
// time. The others pool their budgets, and stop together.
std::vector<Series> sampleInRounds(const std::vector<Contestant>& contestants, Clock& clock);

// Samples one thing alone.
Statistics sampleByRule(const std::function<Sample()>& takeSample, const SamplingRule& rule,
                        Clock& clock);

}  // namespace nvfuser_bench
