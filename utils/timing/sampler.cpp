#include "utils/timing/sampler.h"

#include "base/interrupt.h"

namespace nvfuser_bench {

namespace {

constexpr double kCoolingSeconds = 0.05;

}  // namespace

Statistics sampleByRule(const std::function<Sample()>& takeSample, const SamplingRule& rule,
                        Clock& clock) {
  std::vector<Sample> samples;
  const double start = clock.now();
  double retrySeconds = 0;
  int64_t nextLook = rule.minSamples;
  while (true) {
    stopIfInterrupted();
    const double before = clock.now();
    const Sample sample = takeSample();
    if (sample.throttled && retrySeconds < kThrottleRetrySeconds) {
      clock.sleep(kCoolingSeconds);
      retrySeconds += clock.now() - before;
      continue;
    }
    samples.push_back(sample);
    const auto count = static_cast<int64_t>(samples.size());
    const bool spent = clock.now() - start - retrySeconds >= rule.budgetSeconds;
    if (count >= rule.minSamples && (spent || count == kMaxSamples)) {
      return summarise(samples);
    }
    if (count == nextLook && rule.uncertainty >= 0) {
      if (const Statistics sofar = summarise(samples); sofar.uncertainty <= rule.uncertainty) {
        return sofar;
      }
      nextLook += 1 + count / 4;  // Each look sorts the samples, so the looks get rarer.
    }
  }
}

}  // namespace nvfuser_bench
