// Splits a selection over several runs. The split follows from the cases and the flags alone.
#pragma once

#include "utils/cases/case.h"
#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

struct Shard {
  std::vector<Case> cases;
  Context context;  // its number, and a fingerprint of the split; empty without --shard
};

// Roughly how long one row of the case takes to check and time. Throws Error at an invalid shape.
double expectedSeconds(const Case& selected, bool onCuda);

Shard takeShard(const std::vector<Case>& cases, const Options& options, bool onCuda);

}  // namespace nvfuser_bench
