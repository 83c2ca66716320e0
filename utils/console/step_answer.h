// The end of a run with --workload: which regions matter, and what the whole step would gain.
#pragma once

#include "utils/console/screen.h"
#include "utils/report/step_estimate.h"

namespace nvfuser_bench {

void printStepAnswers(const std::vector<RegionEntry>& entries, const Ledger& ledger,
                      const EarlierRun& earlier, const Screen& screen);

}  // namespace nvfuser_bench
