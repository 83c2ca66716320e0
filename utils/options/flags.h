#pragma once

#include <functional>

#include "utils/options/options.h"

namespace nvfuser_bench {

struct Flag {
  std::string name;
  std::string value;  // as --help shows it. Empty for a switch, whose value may be left out.
  std::string help;
  // Null where Google Benchmark reads the flag itself.
  std::function<void(Options& options, const std::string& value)> apply;
  // For those flags, since Google Benchmark would answer a wrong value with its usage and status 0.
  void (*validate)(const std::string& value) = nullptr;
};

// Those for every run, for runs of operators alone, and for runs of models alone.
const std::vector<Flag>& commonFlags();
const std::vector<Flag>& operatorFlags();
const std::vector<Flag>& modelFlags();
// For every run too.
const std::vector<Flag>& profileFlags();

// Turns an option that a family declares into a flag for runs of operators.
Flag familyFlag(const FamilyOption& option);

}  // namespace nvfuser_bench
