// Adds up the regions of a captured model to the time of its step, with and without fusion.
#pragma once

#include <functional>

#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/region_entry.h"

namespace nvfuser_bench {

// One region in one step: all its calls, forward and backward.
struct RegionTime {
  const RegionEntry* entry;
  double eager = 0;
  double compiled = 0;  // The eager time where no fused row has one.
  double floor = 0;     // The roofline's time for the fused rows.

  double saved() const { return eager - compiled; }
};

struct StepEstimate {
  std::string workload;
  std::vector<RegionTime> regions{};  // Those that save most come first, and then the longest.
  size_t rows = 0;
  size_t untimedRows = 0;

  // Adds up the regions for which `counts` is true.
  RegionTime total(const std::function<bool(const RegionEntry&)>& counts) const;
};

std::vector<StepEstimate> estimateSteps(const std::vector<RegionEntry>& entries,
                                        const Ledger& ledger, const EarlierRun& earlier);

}  // namespace nvfuser_bench
