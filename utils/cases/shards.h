// Splits a selection over several runs, for --shard. The split depends only on the cases and the
// flags, so every run computes the same one.
#pragma once

#include "utils/cases/case.h"
#include "utils/devices/device.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

struct Shard {
  std::vector<Case> cases;
  Context context;  // The shard's number and a hash of the split. Empty without --shard.
};

// Estimates how long one row of the case takes to check and time. Throws Error if the shape is
// invalid.
double expectedSeconds(const Case& selected, bool onCuda);

Shard takeShard(const std::vector<Case>& cases, const Options& options, bool onCuda);

}  // namespace nvfuser_bench
