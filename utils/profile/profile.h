#pragma once

#include <optional>
#include <ostream>

#include "utils/options/options.h"
#include "utils/profile/self_times.h"
#include "utils/timing/sample.h"

namespace nvfuser_bench {

struct OperatorTime {
  std::string key;
  SelfTime time;
  double share;  // Its part of the profiled calls' time, or 0 if SelfTime::addsUp is false.
};

// Where the time of one row's profiled calls went.
struct Profile {
  std::vector<double> seconds;  // The time of each call.
  std::vector<MemoryUse> memory;
  std::vector<OperatorTime> operators{};  // Sorted by falling 90th percentile.
};

// Sorts the operators by time, and applies --target_operators and --limit_operator_results.
std::vector<OperatorTime> chooseOperators(const std::map<std::string, SelfTime>& times,
                                          double totalSeconds, const ProfileOptions& options);

// Prints one line for the row, and one for each operator.
void printProfile(const std::string& row, const Profile& profile, std::ostream& out);

// Returns up to three of the `known` names that `target` may be a misspelling of.
std::vector<std::string> nearMatches(const std::string& target,
                                     const std::vector<std::string>& known);

}  // namespace nvfuser_bench
