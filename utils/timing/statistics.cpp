#include "utils/timing/statistics.h"

#include <cmath>
#include <numeric>

#include "base/algorithms.h"

namespace nvfuser_bench {

namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double rank = std::clamp(share, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const double below = std::floor(rank);
  return std::lerp(sorted.at(static_cast<size_t>(below)),
                   sorted.at(static_cast<size_t>(std::ceil(rank))), rank - below);
}

std::vector<double> sortedField(const std::vector<Sample>& samples, double Sample::*field) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) {
    values.push_back(sample.*field);
  }
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

Statistics summarise(const std::vector<Sample>& samples) {
  const std::vector<double> times = sortedField(samples, &Sample::seconds);
  Statistics result;
  result.samples = static_cast<int64_t>(samples.size());
  result.seconds = quantile(times, 0.5);
  result.hostSeconds = quantile(sortedField(samples, &Sample::hostSeconds), 0.5);
  result.clockMHz = quantile(sortedField(samples, &Sample::clockMHz), 0.5);
  result.throttled = anyOf(samples, [](const Sample& sample) { return sample.throttled; });
  result.times = mapped(samples, [](const Sample& sample) { return sample.seconds; });

  const auto spread = [&](double reach) {
    const double width = quantile(times, 0.5 + reach) - quantile(times, 0.5 - reach);
    return result.seconds > 0 ? width / result.seconds : 0;
  };
  result.noise = spread(0.25);
  // The number of samples below the true median is binomial, whatever their distribution. That
  // gives the ranks that bound its 95% confidence interval.
  result.uncertainty = spread(1.96 * 0.5 / std::sqrt(samples.size())) / 2;
  return result;
}

Distribution distributionOf(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  const auto [least, most] = std::ranges::minmax(values);
  return {least, mean, std::sqrt(squares / std::max(count - 1, 1.0)), most};
}

double percentile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return quantile(values, share);
}

double median(std::vector<double> values) { return percentile(std::move(values), 0.5); }

double geometricMean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) {
    logarithms += std::log(value);
  }
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace nvfuser_bench
