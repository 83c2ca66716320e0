#include "utils/report/outcome.h"

#include <functional>

#include "base/text.h"

namespace nvfuser_bench {

namespace {

std::optional<Speedup> speedupOver(const std::vector<Measurement>& repetitions,
                                   std::optional<Speedup> Measurement::*field) {
  std::vector<Speedup> speedups;
  for (const Measurement& each : repetitions) {
    if (const std::optional<Speedup>& speedup = each.*field) {
      speedups.push_back(*speedup);
    }
  }
  if (speedups.empty()) {
    return std::nullopt;
  }
  const auto ratios = mapped(speedups, std::mem_fn(&Speedup::ratio));
  return Speedup{
      median(ratios),
      std::min(median(mapped(speedups, std::mem_fn(&Speedup::low))), percentile(ratios, 0.025)),
      std::max(median(mapped(speedups, std::mem_fn(&Speedup::high))), percentile(ratios, 0.975)),
      speedups[0].baseline};
}

}  // namespace

std::optional<Outcome> outcomeOf(const std::string& row, const Ledger& ledger) {
  const std::vector<Measurement>* repetitions = ledger.measurements(row);
  if (repetitions == nullptr) {
    return std::nullopt;
  }
  const auto roofline = [](const Measurement& each) {
    return each.floorSeconds / each.time.seconds;
  };
  const auto disturbed = std::ranges::find_if(*repetitions, &Measurement::isDisturbed);
  return Outcome{&repetitions->front(),
                 medianSeconds(*repetitions),
                 median(mapped(*repetitions, roofline)),
                 speedupOver(*repetitions, &Measurement::speedup),
                 disturbed == repetitions->end() ? "" : disturbed->disturbance,
                 speedupOver(*repetitions, &Measurement::lead)};
}

void Means::add(const Outcome& outcome) {
  if (!outcome.disturbance.empty()) {
    ++disturbed;
    return;
  }
  for (Part* part : {&all, outcome.first->bytes < kLargeCaseBytes ? &small : &large}) {
    part->rooflines.push_back(outcome.roofline);
    if (outcome.speedup) {
      part->speedups.push_back(outcome.speedup->ratio);
    }
  }
}

std::string spellMean(const std::vector<double>& values, const char* suffix) {
  return values.empty() ? "-" : fixed(geometricMean(values), 2) + suffix;
}

}  // namespace nvfuser_bench
