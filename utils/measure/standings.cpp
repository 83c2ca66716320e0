#include "utils/measure/standings.h"

#include "utils/timing/ratio.h"

namespace nvfuser_bench {

namespace {

// A median hardly moves if this share of its samples is wrong.
constexpr double kHarmlessToMedian = 0.25;

const char* reasonFor(Disturbance disturbance) {
  switch (disturbance) {
    case Disturbance::LostCore:
      return "other work took a core";
    case Disturbance::StolenCore:
      return "the hypervisor took a core";
    case Disturbance::SharedGpu:
      return "another process is on the GPU";
    case Disturbance::None:
      break;
  }
  return "";
}

const TimedRow* fastestOf(const std::vector<TimedRow>& rows, bool withPeers) {
  const TimedRow* fastest = nullptr;
  for (const TimedRow& row : rows) {
    if ((withPeers ? row.isRival() : row.isBaseline) &&
        (fastest == nullptr || row.measurement.time.seconds < fastest->measurement.time.seconds)) {
      fastest = &row;
    }
  }
  return fastest;
}

Speedup speedupOf(const TimedRow& row, const TimedRow& baseline, Average average) {
  const Ratio within = ratioWithinRounds(baseline.samples, row.samples);
  // The ratio of two means is the mean of the rounds' ratios, with longer rounds weighing more.
  const double ratio = average == Average::Median
                           ? within.median
                           : baseline.measurement.time.seconds / row.measurement.time.seconds;
  return {ratio, std::min(within.low, ratio), std::max(within.high, ratio), baseline.name};
}

std::string reasonToDoubt(const TimedRow& row, const std::vector<TimedRow>& rows, Average average) {
  if (std::string own = disturbanceOf(row.samples, average); !own.empty()) {
    return own;
  }
  // Any rival counts, since a disturbed one might otherwise have been the fastest.
  for (const TimedRow& other : rows) {
    if (std::string reason = disturbanceOf(other.samples, average);
        (row.isRival() ? other.isBaseline : other.isRival()) && !reason.empty()) {
      return reason;
    }
  }
  if (row.measurement.floorSeconds > kHighestRoofline * row.measurement.time.seconds) {
    return "impossibly far above the roofline";
  }
  return row.measurement.disturbance;
}

}  // namespace

std::string disturbanceOf(const Series& samples, Average average) {
  std::map<Disturbance, int64_t> counts;
  int64_t disturbed = 0;
  for (const Sample& sample : samples) {
    if (sample.isDisturbed()) {
      ++counts[sample.disturbance];
      ++disturbed;
    }
  }
  const double harmlessShare = average == Average::Median ? kHarmlessToMedian : 0;
  if (static_cast<double>(disturbed) <= harmlessShare * static_cast<double>(samples.size())) {
    return "";
  }
  const auto countOf = [](const auto& entry) { return entry.second; };
  return reasonFor(std::ranges::max_element(counts, {}, countOf)->first);
}

void recordTogether(std::vector<TimedRow> rows, Average average, Ledger& ledger) {
  std::erase_if(rows, [&](const TimedRow& row) { return ledger.isDropped(row.name); });
  const TimedRow* baseline = fastestOf(rows, /*withPeers=*/false);
  const TimedRow* rival = fastestOf(rows, /*withPeers=*/true);
  for (TimedRow& row : rows) {
    if (baseline != nullptr) {
      row.measurement.speedup = speedupOf(row, *baseline, average);
    }
    if (rival != nullptr && !row.isRival()) {
      row.measurement.lead = speedupOf(row, *rival, average);
    }
    row.measurement.disturbance = reasonToDoubt(row, rows, average);
    ledger.record(row.name, row.measurement);
  }
}

}  // namespace nvfuser_bench
