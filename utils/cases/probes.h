// Small parts of a case, whose times tell whether the whole is too slow to run.
#pragma once

#include "utils/cases/case.h"

namespace nvfuser_bench {

struct Probe {
  std::vector<Input> inputs;
  double parts;  // the whole case is this many times the work
};

// The smallest first. A case that is small itself has none.
std::vector<Probe> probesOf(const Case& selected, int threads);

}  // namespace nvfuser_bench
