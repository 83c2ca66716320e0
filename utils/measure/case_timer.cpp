#include "utils/measure/case_timer.h"

#include <ATen/record_function.h>

#include "utils/measure/case_run.h"
#include "utils/timing/ratio.h"

namespace nvfuser_bench {

namespace {

// The name of the roofline's copy among the rows' names.
constexpr const char* kCopy = "copy";
// The copy stops after this many rounds of a count that the user set.
constexpr int64_t kMostCopies = 100;
// A call that takes this long does not notice what was in the caches when it began.
constexpr double kLongCallSeconds = 0.1;

}  // namespace

CaseTimer::CaseTimer(const Case& selected, std::vector<ReadyRow> rows, RunResources& resources,
                     CasePreparation& preparation)
    : case_(selected),
      rows_(std::move(rows)),
      resources_(resources),
      preparation_(preparation),
      copy_(resources.device, selected.cost(), preparation.protocol) {}

SamplingRule CaseTimer::ruleFor(const std::string& name) const {
  const Options& options = resources_.options;
  SamplingRule rule = resources_.device.samplingRule();
  // Google Benchmark's statistics need every repetition to have as many iterations as the first.
  if (preparation_.sampleCounts.contains(name)) {
    rule = SamplingRule::exactly(preparation_.sampleCounts.at(name));
  } else if (const auto count = options.sampleCount) {
    rule = SamplingRule::exactly(name == kCopy ? std::min(*count, kMostCopies) : *count);
  } else if (const auto seconds = options.sampleSeconds) {
    rule = rule.lasting(name == kCopy ? std::min(*seconds, rule.budgetSeconds) : *seconds);
  }
  rule.retakesDisturbed = !resources_.profiler.needsBlocks() && !options.dryRun;
  return rule;
}

// With `leadsIn` an untimed call comes first, to bring back what the other turns have evicted.
Sample CaseTimer::sample(const Call& call, bool leadsIn, bool hasOwnThreads) const {
  Device& device = resources_.device;
  Protocol protocol = preparation_.protocol;
  protocol.awaitsIdleThreads = hasOwnThreads;
  return device.watch(protocol, [&] {
    if (leadsIn) {
      device.time(call, {.coldCache = false, .awaitsIdleThreads = hasOwnThreads});
    }
    return device.time(call, protocol);
  });
}

Contestant CaseTimer::contestantFor(const ReadyRow& ready) const {
  const bool leadsIn = !preparation_.protocol.coldCache && ready.callSeconds < kLongCallSeconds &&
                       !resources_.profiler.needsBlocks();
  const auto takeSample = [this, &row = *ready.row, leadsIn,
                           call = resources_.profiler.asIteration(ready.call)](int64_t /*round*/) {
    std::optional<Sample> taken;
    if (!resources_.ledger.isDropped(row.name)) {
      resources_.errorHandler.run({row.name}, [&] {
        allowCudnn(row.allowsCudnn);
        taken = sample(call, leadsIn, row.peer && row.peer->hasOwnThreads);
      });
    }
    return taken;
  };
  return {takeSample, ruleFor(ready.row->name)};
}

Contestant CaseTimer::copyContestant() const {
  return {
      [this](int64_t /*round*/) { return sample(copy_.bind(), !preparation_.protocol.coldCache); },
      ruleFor(kCopy)};
}

// Gives each contestant all its samples in one go. The copy is the last of them.
std::vector<Series> CaseTimer::sampleInBlocks(const std::vector<Contestant>& contestants) const {
  Clock clock;
  std::vector<Series> series(contestants.size());
  const auto sampleAlone = [&](size_t i) {
    series[i] = sampleInRounds({contestants[i]}, clock)[0];
  };
  {
    RECORD_USER_SCOPE("harness::prepare");
    sampleAlone(rows_.size());
  }
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = *rows_[i].row;
    resources_.errorHandler.run({row.name}, [&] {
      {
        RECORD_USER_SCOPE("harness::warm_up");
        allowCudnn(row.allowsCudnn);
        resources_.device.time(rows_[i].call, {.coldCache = false});
      }
      resources_.profiler.capture(row.name, [&] { sampleAlone(i); });
    });
  }
  return series;
}

std::vector<TimedRow> CaseTimer::timeRepetition() {
  auto contestants = mapped(rows_, [&](const ReadyRow& ready) { return contestantFor(ready); });
  contestants.push_back(copyContestant());
  Clock clock;
  const std::vector<Series> series = resources_.profiler.needsBlocks()
                                         ? sampleInBlocks(contestants)
                                         : sampleInRounds(contestants, clock);
  const Series& copies = series.back();
  preparation_.sampleCounts[kCopy] = std::ssize(copies);

  std::vector<TimedRow> timed;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = *rows_[i].row;
    if (resources_.ledger.isDropped(row.name)) {
      continue;
    }
    if (!preparation_.arithmeticSeconds) {
      RECORD_USER_SCOPE("harness::prepare");
      preparation_.arithmeticSeconds = resources_.roofline.arithmeticSeconds(
          case_.cost(), case_.definition->dtype, summarise(copies).seconds);
    }
    preparation_.sampleCounts[row.name] = std::ssize(series[i]);
    Measurement result{.time = summarise(series[i]),
                       .label = "",
                       .disturbance = disturbanceOf(copies, Average::Median)};
    result.floorSeconds =
        std::max(ratioWithinRounds(copies, series[i]).median * result.time.seconds,
                 *preparation_.arithmeticSeconds);
    timed.push_back({row.name, row.kind == Row::Kind::Baseline, series[i], std::move(result),
                     row.kind == Row::Kind::Peer});
  }
  return timed;
}

}  // namespace nvfuser_bench
