#pragma once

#include <string>

namespace nvfuser_bench {

struct Verdict {
  double maxError = 0;
  std::string mismatch{};  // Describes the first failure. Empty if the result is right.

  bool isAccurate() const { return mismatch.empty(); }
};

}  // namespace nvfuser_bench
