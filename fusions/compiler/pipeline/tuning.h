#pragma once

#include <string>

namespace nvfuser_bench::compiler {

// What --autotune found for one plan.
struct Tuning {
  std::string kernels;  // the names of the plan's kernels
  double gain = 1;      // the time of the rules' plan over that of the best
  // The choices in which the two plans differ. Both are empty if the rules' plan won.
  std::string rulesChoice;
  std::string bestChoice;
};

}  // namespace nvfuser_bench::compiler
