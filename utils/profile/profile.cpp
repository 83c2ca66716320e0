#include "utils/profile/profile.h"

#include <cmath>
#include <numeric>

#include "base/algorithms.h"
#include "base/spelling.h"
#include "base/text.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

namespace {

constexpr int64_t kDefaultLimit = 10;
constexpr const char* kUnknown = "n/a";

// Formats a value with at least `decimals` decimals, and with more (up to 9) if four significant
// digits need them.
std::string precisely(double value, int decimals) {
  const int forDigits = value > 0 ? 3 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fixed(value, std::clamp(forDigits, decimals, 9));
}

// Returns one field of every call's memory use, or nothing if any call lacks it.
std::vector<double> known(const std::vector<MemoryUse>& uses,
                          std::optional<int64_t> MemoryUse::*field) {
  if (!allOf(uses, [&](const MemoryUse& use) { return (use.*field).has_value(); })) {
    return {};
  }
  return mapped(uses, [&](const MemoryUse& use) { return static_cast<double>(*(use.*field)); });
}

void printLine(const std::string& name, int width, const std::vector<double>& seconds,
               const std::vector<MemoryUse>& memory, std::ostream& out) {
  const std::vector<double> retries = known(memory, &MemoryUse::retries);
  const auto retriesAt = [&](double share) {
    return retries.empty() ? kUnknown : concat(percentile(retries, share));
  };
  const auto gigabytes = [&](auto field) {
    const std::vector<double> bytes = known(memory, field);
    return bytes.empty() ? kUnknown : precisely(percentile(bytes, 0.9) / 1e9, 3) + " GB";
  };
  out << name << std::string(std::max<int64_t>(0, width - std::ssize(name)), ' ')
      << " | Malloc retries (P50/P90/P100): " << join(std::vector{0.5, 0.9, 1.0}, " / ", retriesAt)
      << " | Runtime (P90): " << precisely(percentile(seconds, 0.9) * 1e3, 3) << " ms"
      << " | Peak Memory alloc (P90): " << gigabytes(&MemoryUse::allocated)
      << " | Peak Memory reserved (P90): " << gigabytes(&MemoryUse::reserved) << '\n';
}

}  // namespace

std::vector<OperatorTime> chooseOperators(const std::map<std::string, SelfTime>& times,
                                          double totalSeconds, const ProfileOptions& options) {
  std::vector<OperatorTime> chosen;
  for (const auto& [key, time] : times) {
    const double seconds = std::reduce(time.seconds.begin(), time.seconds.end());
    if (seconds > 0 && (options.targets.empty() || contains(options.targets, key))) {
      chosen.push_back({key, time, time.addsUp ? seconds / totalSeconds : 0});
    }
  }
  std::ranges::stable_sort(chosen, std::greater(), [](const OperatorTime& each) {
    return percentile(each.time.seconds, 0.9);
  });
  const int64_t limit = options.limit.value_or(options.targets.empty() ? kDefaultLimit : INT64_MAX);
  chosen.resize(std::min(limit, std::ssize(chosen)));
  return chosen;
}

void printProfile(const std::string& row, const Profile& profile, std::ostream& out) {
  const int width = static_cast<int>(row.size());
  out << '\n';
  printLine(row, width, profile.seconds, profile.memory, out);
  for (const OperatorTime& each : profile.operators) {
    printLine("operator_" + each.key, width, each.time.seconds, {}, out);
  }
}

std::vector<std::string> nearMatches(const std::string& target,
                                     const std::vector<std::string>& known) {
  const std::string word = target.starts_with("aten::") ? target.substr(6) : target;
  std::vector<std::string> near = namesLike(word, known);
  near.resize(std::min<size_t>(near.size(), 3));
  return near;
}

}  // namespace nvfuser_bench
