// A probe is a small part of a case. Its time predicts whether the whole is too slow to run.
#pragma once

#include "utils/cases/case.h"

namespace nvfuser_bench {

struct Probe {
  std::vector<Input> inputs;
  double parts;  // The whole case does this many times the probe's work.
};

// Returns the probes from the smallest up. A case that is small already has none.
std::vector<Probe> probesOf(const Case& selected, int threads);

}  // namespace nvfuser_bench
