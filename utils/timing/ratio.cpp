#include "utils/timing/ratio.h"

#include <array>
#include <cmath>

#include "base/algorithms.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

namespace {

// A clock can report 0 for a very short call, which must not be divided by.
constexpr double kShortestSeconds = 1e-9;

// The 97.5th percentile of Student's t distribution, for 1 to 5 values. One value has no spread.
constexpr std::array kStudent{0.0, 12.706, 4.303, 3.182, 2.776};

}  // namespace

Ratio ratioWithinRounds(const Series& numerator, const Series& denominator) {
  std::vector<double> logs(std::min(numerator.size(), denominator.size()));
  for (size_t round = 0; round < logs.size(); ++round) {
    logs[round] = std::log(std::max(numerator[round].seconds, kShortestSeconds) /
                           std::max(denominator[round].seconds, kShortestSeconds));
  }
  std::ranges::sort(logs);
  const auto count = static_cast<double>(logs.size());
  const double middle = median(logs);

  // The number of ratios below the true median is binomial, whatever their distribution. That gives
  // the number to leave out at each end.
  const auto outside =
      static_cast<size_t>(std::max(0.0, (count - 1) / 2 - 1.96 * 0.5 * std::sqrt(count)));
  double low = logs[outside];
  double high = logs[logs.size() - 1 - outside];
  if (logs.size() <= kStudent.size()) {
    // Even the whole range of so few values misses the median more than once in twenty.
    const double reach =
        kStudent.at(logs.size() - 1) * distributionOf(logs).deviation / std::sqrt(count);
    low = std::min(low, middle - reach);
    high = std::max(high, middle + reach);
  }
  return {std::exp(middle), std::exp(low), std::exp(high)};
}

}  // namespace nvfuser_bench
