#include "utils/measure/case_run.h"

#include <ATen/Parallel.h>
#include <ATen/record_function.h>

#include <cmath>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "utils/cases/probes.h"

namespace nvfuser_bench {

namespace {

// A probe that takes this long predicts the whole case well, so no larger one is tried.
constexpr double kTellingSeconds = 0.05;
// Small matrix products can be this much faster per flop than large ones, whose operands do not fit
// in the caches.
constexpr double kProbeMargin = 4;

}  // namespace

CaseRun::CaseRun(const Case& selected, RunResources& resources, CasePreparation& preparation)
    : case_(selected), resources_(resources), preparation_(preparation) {
  RECORD_USER_SCOPE("harness::prepare");
  if (case_.operation->isFused()) {
    fused_.emplace(*case_.operation, resources.device.backend());
  }
  for (const Row& row : case_.rows) {
    resources_.ledger.noteOrigin(row.name, row.origin);
    if (row.peer) {
      resources_.ledger.excuse(row.name);
    }
  }
  resources_.device.timeAllStreams(!allOf(case_.rows, std::mem_fn(&Row::isOurs)));
  if (!preparation_.complete) {
    probeCallTime();
  }
  if (hasLiveRows()) {
    inputs_ = resources_.inputPool.make(*case_.operation, case_.inputs());
  }
  if (hasLiveRows() && !preparation_.complete && fused_) {
    checks().beforeTiming();
  }
  warmUp();
  preparation_.complete = true;
}

Binding CaseRun::bind(const Row& row, const Tensors& inputs, Purpose purpose) {
  if (row.kind == Row::Kind::Fused) {
    return fused_->bind(inputs);
  }
  allowCudnn(row.allowsCudnn);
  const bool isPlain = purpose == Purpose::CheckWithoutDropout;
  const Operation& operation = isPlain ? *case_.withoutDropout : *case_.operation;
  const Implementation& forward = isPlain ? row.withoutDropout : row.implementation;
  if (!row.peer) {
    return bindLibTorch(operation, forward, inputs);
  }
  return peers_.try_emplace({row.name, &operation}, *row.peer, operation, forward)
      .first->second.bind(inputs, /*withMasks=*/purpose != Purpose::Timing);
}

Call CaseRun::timedCall(const Row& row) {
  if (!bindings_.contains(row.name)) {
    bindings_[row.name] = bind(row, inputs_);
  }
  allowCudnn(row.allowsCudnn);
  return [&binding = bindings_[row.name]] { binding.call(); };
}

bool CaseRun::hasLiveRows() const {
  return anyOf(case_.rows, [&](const Row& row) { return !resources_.ledger.isDropped(row.name); });
}

void CaseRun::forLiveRows(const std::function<void(const Row&)>& work) {
  for (const Row& row : case_.rows) {
    if (!resources_.ledger.isDropped(row.name)) {
      resources_.errorHandler.run({row.name}, [&] { work(row); });
    }
  }
}

// A slow variant or peer takes only its own row with it.
void CaseRun::leaveOutIfSlow(const Row& slow, double secondsPerCall) {
  if (const auto reason = resources_.limits.reasonToLeaveOut(case_, secondsPerCall)) {
    for (const Row& row : case_.rows) {
      if (slow.isOurs() || &row == &slow) {
        resources_.ledger.skip(row.name, *reason);
      }
    }
  }
}

// Estimates the time of a call from small parts of the case, and leaves the case out if that is too
// long. One whole call could take hours on a CPU. A GPU is never that slow, and each part would
// need its own cuDNN plan, so there the warm-up decides.
void CaseRun::probeCallTime() {
  if (resources_.device.isCuda()) {
    return;
  }
  const double limit = resources_.limits.callSeconds(case_);
  const std::vector<Probe> probes =
      std::isinf(limit) ? std::vector<Probe>() : probesOf(case_, at::get_num_threads());
  forLiveRows([&](const Row& row) {
    for (size_t i = 0; row.kind == Row::Kind::Baseline && i < probes.size(); ++i) {
      const Binding binding =
          bind(row, resources_.inputPool.make(*case_.operation, probes[i].inputs));
      // Takes the best of three tries, because the first call loads and tunes kernels, and one
      // stall must not cause a case to be left out.
      double seconds = INFINITY;
      for (int tries = 0; tries < 3 && seconds * probes[i].parts > limit; ++tries) {
        seconds = std::min(
            seconds, resources_.device.time([&] { binding.call(); }, {.coldCache = false}).seconds);
      }
      const double estimate = seconds * probes[i].parts;
      if (seconds > kTellingSeconds || i + 1 == probes.size() || kProbeMargin * estimate < limit) {
        return leaveOutIfSlow(row, estimate);
      }
    }
  });
}

CaseCheck CaseRun::checks() {
  return {case_, resources_, inputs_, preparation_.verdicts, std::bind_front(&CaseRun::bind, this)};
}

void CaseRun::checkAfterTiming() {
  RECORD_USER_SCOPE("harness::prepare");
  bindings_.clear();
  if (hasLiveRows() && resources_.options.verify && fused_) {
    checks().afterTiming();
  }
}

void CaseRun::warmUp() {
  RECORD_USER_SCOPE("harness::warm_up");
  Clock clock;
  bool gated = resources_.device.isCuda() && !resources_.options.profile.once;
  forLiveRows([&](const Row& row) {
    const Call work = timedCall(row);
    // A first call compiles, loads and tunes. The check has made it, unless it ran another form.
    if (!resources_.options.verify || preparation_.complete || !row.isOurs() || !fused_) {
      work();
    }
    const double start = clock.now();
    const int64_t peakBytes = resources_.device.peakBytes(work);
    const double seconds = clock.now() - start;
    warmCalls_[row.name] = {peakBytes, seconds};
    if (!preparation_.complete && seconds > resources_.limits.callSeconds(case_)) {
      leaveOutIfSlow(row, resources_.device.time(work, {.coldCache = false}).seconds);
    }
    gated = gated && !preparation_.complete && resources_.device.canGate(work);
    while (clock.now() < start + resources_.options.warmupSeconds) {
      stopIfInterrupted();
      resources_.device.time(work, {.coldCache = false});
    }
  });
  if (!preparation_.complete) {
    preparation_.protocol = {resources_.options.coldCache, gated};
  }
}

std::vector<std::vector<TimedRow>> CaseRun::timeRepetitions(int count) {
  std::optional<CaseTimer> timer;
  {
    RECORD_USER_SCOPE("harness::prepare");
    std::vector<ReadyRow> ready;
    forLiveRows([&](const Row& row) {
      ready.push_back({&row, timedCall(row), warmCalls_.at(row.name).seconds});
    });
    timer.emplace(case_, std::move(ready), resources_, preparation_);
  }
  std::vector<std::vector<TimedRow>> repetitions;
  while (std::ssize(repetitions) < count && hasLiveRows()) {
    repetitions.push_back(timer->timeRepetition());
  }
  return repetitions;
}

// Fills in all that does not come from the samples or the check.
void CaseRun::describe(const Row& row, Measurement& result) const {
  const compiler::Cost cost = case_.cost();
  result.label = row.kind == Row::Kind::Fused ? fused_->label() : row.label;
  result.bytes = cost.bytes();
  result.flops = cost.flops;
  result.peakBytes = warmCalls_.at(row.name).peakBytes;
  result.gated = preparation_.protocol.gated;
  if (row.kind == Row::Kind::Fused && fused_->tuning()) {
    result.tunings = {*fused_->tuning()};
  }
  // Every row gets this counter, since CSV needs the same columns in all.
  if (resources_.options.autotune) {
    result.furtherCounters["tuning_gain"] = result.tunings.empty() ? 0 : result.tunings[0].gain;
  }
}

void CaseRun::measure(const Visit& visit) {
  if (!hasLiveRows()) {
    return;
  }
  std::vector<std::vector<TimedRow>> repetitions = timeRepetitions(visit.repetitions);
  for (std::vector<TimedRow>& repetition : repetitions) {
    for (TimedRow& timed : repetition) {
      describe(*std::ranges::find(case_.rows, timed.name, &Row::name), timed.measurement);
    }
  }
  if (Profiler& profiler = resources_.profiler; visit.isLast && profiler.isWanted()) {
    forLiveRows([&](const Row& row) {
      profiler.profile(row.name, std::vector(profiler.callCount(), timedCall(row)),
                       preparation_.protocol.coldCache);
    });
  }
  checkAfterTiming();
  for (std::vector<TimedRow>& repetition : repetitions) {
    for (TimedRow& timed : repetition) {
      const Verdict& verdict = preparation_.verdicts[timed.name];
      timed.measurement.label += verdict.isAccurate() ? "" : " (inaccurate)";
      timed.measurement.maxError = verdict.maxError;
    }
    recordTogether(std::move(repetition), Average::Median, resources_.ledger);
  }
}

}  // namespace nvfuser_bench
