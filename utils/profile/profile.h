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
  double share;  // of the profiled calls' time; 0 where the time does not add up with the others
};

// Where the time of one row's profiled calls went.
struct Profile {
  std::vector<double> seconds;  // of each call
  std::vector<MemoryUse> memory;
  std::vector<OperatorTime> operators{};  // the chosen ones, by falling P90
};

// Sorts and cuts the list as the flags say.
std::vector<OperatorTime> chooseOperators(const std::map<std::string, SelfTime>& times,
                                          double totalSeconds, const ProfileOptions& options);

// One line for the row, and one for each operator.
void printProfile(const std::string& row, const Profile& profile, std::ostream& out);

// Up to three of `known` that `target` may be a slip for.
std::vector<std::string> nearMatches(const std::string& target,
                                     const std::vector<std::string>& known);

}  // namespace nvfuser_bench
