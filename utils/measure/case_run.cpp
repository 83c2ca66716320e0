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
constexpr double kLongCallSeconds = 0.1;

}  // namespace

CaseRun::CaseRun(const Case& selected, RunResources& resources, CasePreparation& preparation)
    : case_(selected),
      resources_(resources),
      preparation_(preparation),
      fused_(*selected.operation, resources.device.backend()) {
  if (!preparation_.complete) {
    probeCallTime();
  }
  if (hasLiveRows()) {
    inputs_ = resources_.inputPool.make(*case_.operation, case_.inputs());
  }
  if (hasLiveRows() && !preparation_.complete && resources_.options.verify) {
    checks().beforeTiming();
  }
  warmUp();
  if (hasLiveRows() && !preparation_.complete) {
    SamplingRule rule = resources_.device.samplingRule();
    if (resources_.options.dryRun) {
      rule = SamplingRule::exactly(1);
    }
    preparation_.floorSeconds = resources_.roofline.floorSeconds(
        case_.cost(), case_.definition->dtype, preparation_.protocol, rule);
  }
  preparation_.complete = true;
}

Binding CaseRun::bind(const Row& row, const Tensors& inputs) {
  if (row.kind == Row::Kind::Fused) {
    return fused_.bind(inputs);
  }
  allowCudnn(row.allowsCudnn);
  return bindLibTorch(*case_.operation, row.implementation, inputs);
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

void CaseRun::leaveOutIfSlow(double secondsPerCall) {
  if (const auto reason = resources_.limits.reasonToLeaveOut(case_, secondsPerCall)) {
    for (const Row& row : case_.rows) {
      resources_.ledger.skip(row.name, *reason);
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
        return leaveOutIfSlow(estimate);
      }
    }
  });
}

CaseCheck CaseRun::checks() {
  return {case_, resources_, inputs_, preparation_.verdicts,
          [this](const Row& row, const Tensors& inputs) { return bind(row, inputs); }};
}

void CaseRun::checkAfterTiming() {
  bindings_.clear();
  if (hasLiveRows() && resources_.options.verify) {
    checks().afterTiming();
  }
}

void CaseRun::warmUp() {
  RECORD_USER_SCOPE("harness::warm_up");
  Clock clock;
  bool gated = resources_.device.isCuda() && case_.allowsGate && !resources_.options.profile.once;
  forLiveRows([&](const Row& row) {
    const Call work = timedCall(row);
    if (!resources_.options.verify || preparation_.complete) {
      work();  // A first call compiles, loads and tunes. When the check runs, it makes that call.
    }
    const double start = clock.now();
    const int64_t peakBytes = resources_.device.peakBytes(work);
    const double seconds = clock.now() - start;
    warmCalls_[row.name] = {peakBytes, seconds};
    if (!preparation_.complete && seconds > resources_.limits.callSeconds(case_)) {
      leaveOutIfSlow(resources_.device.time(work, {.coldCache = false}).seconds);
    }
    gated = gated && !preparation_.complete && resources_.device.canGate(work);
  });
  if (!preparation_.complete) {
    preparation_.protocol = {resources_.options.coldCache, gated};
  }
}

SamplingRule CaseRun::samplingRule(const Row& row) const {
  // Google Benchmark's statistics need every repetition to have as many iterations as the first.
  if (const auto* earlier = resources_.ledger.measurements(row.name)) {
    return SamplingRule::exactly(earlier->front().time.samples);
  }
  if (const auto count = resources_.options.sampleCount) {
    return SamplingRule::exactly(*count);
  }
  const SamplingRule rule = resources_.device.samplingRule();
  return resources_.options.sampleSeconds ? rule.lasting(*resources_.options.sampleSeconds) : rule;
}

Measurement CaseRun::measure(const Row& row) {
  const Call work = timedCall(row);
  Clock clock;
  const double warmUntil = clock.now() + resources_.options.warmupSeconds;
  // A short call is warmed up once more, because the roofline's copy has used the allocator's
  // blocks since the last warm-up. A long call would not notice.
  const WarmCall& warm = warmCalls_.at(row.name);
  for (bool isDue = warm.seconds < kLongCallSeconds; isDue || clock.now() < warmUntil;
       isDue = false) {
    RECORD_USER_SCOPE("harness::warm_up");
    stopIfInterrupted();
    resources_.device.time(work, {.coldCache = false});
  }

  const Call iteration = resources_.profiler.asIteration(work);
  Statistics time;
  resources_.profiler.capture(row.name, [&] {
    time = sampleByRule([&] { return resources_.device.time(iteration, preparation_.protocol); },
                        samplingRule(row), clock);
  });
  const Verdict& verdict = preparation_.verdicts[row.name];
  const std::string label = row.kind == Row::Kind::Fused ? fused_.label() : row.label;
  const compiler::Cost cost = case_.cost();
  Measurement result{.time = std::move(time),
                     .label = label + (verdict.isAccurate() ? "" : " (inaccurate)"),
                     .bytes = cost.bytes(),
                     .flops = cost.flops,
                     .floorSeconds = preparation_.floorSeconds,
                     .maxError = verdict.maxError,
                     .peakBytes = warm.peakBytes,
                     .gated = preparation_.protocol.gated};
  if (row.kind == Row::Kind::Fused && fused_.tuning()) {
    result.tunings = {*fused_.tuning()};
  }
  // Every row gets this counter, since CSV needs the same columns in all.
  if (resources_.options.autotune) {
    result.furtherCounters["tuning_gain"] = result.tunings.empty() ? 0 : result.tunings[0].gain;
  }
  return result;
}

void CaseRun::profileIfDue(const Row& row) {
  if (Profiler& profiler = resources_.profiler; profiler.isDue(row.name)) {
    profiler.profile(row.name, std::vector(profiler.callCount(), timedCall(row)),
                     preparation_.protocol.coldCache);
  }
}

}  // namespace nvfuser_bench
