#include "utils/report/step_estimate.h"

#include "utils/report/outcome.h"

namespace nvfuser_bench {

namespace {

struct RowTime {
  double seconds;
  double roofline;
};

std::optional<RowTime> timeOfRow(const std::string& row, const Ledger& ledger,
                                 const EarlierRun& earlier) {
  if (const std::optional<Outcome> outcome = outcomeOf(row, ledger)) {
    return RowTime{outcome->seconds, outcome->roofline};
  }
  const auto kept = earlier.figures.find(row);
  if (kept == earlier.figures.end() || !earlier.timed.contains(row)) {
    return std::nullopt;
  }
  return RowTime{median(kept->second.seconds), median(kept->second.rooflines)};
}

}  // namespace

RegionTime StepEstimate::total(const std::function<bool(const RegionEntry&)>& counts) const {
  RegionTime sum{nullptr};
  for (const RegionTime& region : regions) {
    if (counts(*region.entry)) {
      sum.eager += region.eager;
      sum.compiled += region.compiled;
    }
  }
  return sum;
}

std::vector<StepEstimate> estimateSteps(const std::vector<RegionEntry>& entries,
                                        const Ledger& ledger, const EarlierRun& earlier) {
  std::vector<StepEstimate> steps;
  for (const RegionEntry& entry : entries) {
    if (steps.empty() || steps.back().workload != entry.workload) {
      steps.push_back({entry.workload});
    }
    StepEstimate& step = steps.back();
    const std::optional<RowTime> eager = timeOfRow(entry.row, ledger, earlier);
    const std::optional<RowTime> fused = timeOfRow(entry.fusedRow, ledger, earlier);
    step.rows += entry.fusedRow.empty() ? 1 : 2;
    step.untimedRows += (eager ? 0 : 1) + (fused || entry.fusedRow.empty() ? 0 : 1);
    if (!eager) {
      continue;
    }
    if (step.regions.empty() || step.regions.back().entry->region != entry.region) {
      step.regions.push_back({&entry});
    }
    const auto calls = static_cast<double>(entry.calls);
    step.regions.back().eager += calls * eager->seconds;
    step.regions.back().compiled += calls * fused.value_or(*eager).seconds;
    step.regions.back().floor += fused ? calls * fused->seconds * fused->roofline : 0;
  }
  for (StepEstimate& step : steps) {
    std::ranges::stable_sort(step.regions, std::greater(), [](const RegionTime& region) {
      return std::pair(region.saved(), region.eager);
    });
  }
  return steps;
}

}  // namespace nvfuser_bench
