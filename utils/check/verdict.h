#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench {

struct Verdict {
  double maxError = 0;
  std::string mismatch{};  // Describes the first failure. Empty if the result is right.
  // The start of each dropout mask, one byte an element, which a later call must not draw again.
  std::vector<std::string> drawnMasks{};

  bool isAccurate() const { return mismatch.empty(); }

  void failIfFirst(const std::string& fault) {
    if (isAccurate()) {
      mismatch = fault;
    }
  }
};

}  // namespace nvfuser_bench
