#pragma once

#include <functional>

#include "utils/options/options.h"

namespace nvfuser_bench {

struct Flag {
  std::string name;
  std::string value;  // The value as --help shows it. Empty for a switch, which needs none.
  std::string help;
  // Stores the value in the options. It is null for a flag that is passed on to Google Benchmark.
  std::function<void(Options& options, const std::string& value)> apply;
  // Checks the value of a flag that is passed on. Google Benchmark itself would answer a wrong
  // value by printing its usage and exiting with status 0.
  void (*validate)(const std::string& value) = nullptr;
};

// These list the flags for every run, for runs of operators only, and for runs of models only.
const std::vector<Flag>& commonFlags();
const std::vector<Flag>& operatorFlags();
const std::vector<Flag>& modelFlags();
// The profiling flags apply to operators and to models.
const std::vector<Flag>& profileFlags();
// The flags that need the Python module. A family's option of the same name hides one.
const std::vector<Flag>& extensionFlags();

// Turns an option that a family declares into a flag for runs of operators.
Flag familyFlag(const FamilyOption& option);

}  // namespace nvfuser_bench
