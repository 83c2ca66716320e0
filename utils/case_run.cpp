#include "utils/case_run.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <cmath>

#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/errors.h"
#include "utils/cases/input_layout.h"
#include "utils/check/checker.h"
#include "utils/check/chunking.h"
#include "utils/interrupt.h"

namespace nvfuser_bench {

namespace {

// Large enough to run at the whole case's rate, and small enough to be quick at any rate.
constexpr int64_t kProbeElements = int64_t{1} << 21;

}  // namespace

void dropOnError(Ledger& ledger, const std::vector<Row>& rows, const std::function<void()>& work) {
  std::string reason;
  bool outOfMemory = false;
  try {
    stopIfInterrupted();
    return work();
  } catch (const c10::OutOfMemoryError&) {
    outOfMemory = true;
  } catch (const std::bad_alloc&) {
    outOfMemory = true;
  } catch (const c10::Error& error) {
    reason = error.what_without_backtrace();
  } catch (const std::exception& error) {
    reason = error.what();
  }
  for (const Row& row : rows) {
    if (caughtSignal() != 0) {
      ledger.skip(row.name, kInterrupted);
    } else if (outOfMemory) {
      ledger.skip(row.name, "ran out of memory; --shapes or --axis can choose a smaller shape");
    } else {
      ledger.fail(row.name, reason);
    }
  }
}

CaseRun::CaseRun(const Case& selected, Bench& bench, Findings& findings)
    : case_(selected),
      bench_(bench),
      findings_(findings),
      fused_(*selected.operation, bench.device.backend()) {
  if (!findings_.complete) {
    probeCallTime();
  }
  if (hasLiveRows()) {
    inputs_ = bench_.inputPool.make(*case_.operation, case_.inputs());
  }
  if (hasLiveRows() && !findings_.complete && bench_.options.verify) {
    check();
  }
  warmUp();
  if (hasLiveRows() && !findings_.complete) {
    SamplingRule rule = bench_.device.samplingRule();
    if (bench_.options.dryRun) {
      rule = SamplingRule::exactly(1);
    }
    findings_.floorSeconds = bench_.roofline.floorSeconds(case_.cost(), case_.definition->dtype,
                                                          findings_.protocol, rule);
  }
  findings_.complete = true;
}

Binding CaseRun::bind(const Row& row, const Tensors& inputs) {
  if (row.kind == Row::Kind::Fused) {
    return fused_.bind(inputs);
  }
  at::globalContext().setUserEnabledCuDNN(row.allowsCudnn);
  return bindLibTorch(*case_.operation, row.implementation, inputs);
}

Call CaseRun::timedCall(const Row& row) {
  if (!bindings_.contains(row.name)) {
    bindings_[row.name] = bind(row, inputs_);
  }
  at::globalContext().setUserEnabledCuDNN(row.allowsCudnn);
  return [&binding = bindings_[row.name]] { binding.call(); };
}

bool CaseRun::hasLiveRows() const {
  return anyOf(case_.rows, [&](const Row& row) { return !bench_.ledger.isDropped(row.name); });
}

void CaseRun::forLiveRows(const std::function<void(const Row&)>& work) {
  for (const Row& row : case_.rows) {
    if (!bench_.ledger.isDropped(row.name)) {
      dropOnError(bench_.ledger, {row}, [&] { work(row); });
    }
  }
}

void CaseRun::leaveOutIfSlow(double secondsPerCall) {
  if (const auto reason = bench_.limits.reasonToLeaveOut(case_, secondsPerCall)) {
    for (const Row& row : case_.rows) {
      bench_.ledger.skip(row.name, *reason);
    }
  }
}

// Times the baselines on a part of the case, since one whole call could take hours.
void CaseRun::probeCallTime() {
  const compiler::Graph& graph = case_.operation->fusion;
  const compiler::Extents extents = case_.extents();
  // Along the outermost axis, since a few channels of NHWC would run at another rate.
  const Axes axes = graph.inputs.empty() ? Axes() : graph[graph.inputs[0]].axes;
  if (std::isinf(bench_.limits.callSeconds(case_)) || axes.empty()) {
    return;
  }
  const int64_t extent = extents[axes[0]];
  // With fewer slices than threads, a part would run on a few of them only.
  const int64_t width = std::max<int64_t>(
      {2, at::get_num_threads(), kProbeElements / (extents.count(axes) / extent)});
  if (4 * width > extent) {
    return;
  }
  std::vector<Input> descriptions = case_.inputs();
  for (size_t i = 0; i < descriptions.size(); ++i) {
    if (const Axes& own = graph[graph.inputs[i]].axes; contains(own, axes[0])) {
      descriptions[i].sizes[indexOf(own, axes[0])] = width;
    }
  }
  try {
    extentsOf(graph, descriptions);
  } catch (const Error&) {
    return;  // the fusion refuses so small a part; warming up will time the whole
  }
  const Tensors inputs = bench_.inputPool.make(*case_.operation, descriptions);
  forLiveRows([&](const Row& row) {
    if (row.kind != Row::Kind::Baseline) {
      return;
    }
    // The best of three: the first call loads and tunes, and a stall must not cost a case.
    const Binding binding = bind(row, inputs);
    double seconds = INFINITY;
    const double parts = static_cast<double>(extent) / static_cast<double>(width);
    for (int tries = 0; tries < 3 && seconds > bench_.limits.callSeconds(case_); ++tries) {
      const Sample sample = bench_.device.time([&] { binding.call(); }, {.coldCache = false});
      seconds = std::min(seconds, parts * sample.seconds);
    }
    leaveOutIfSlow(seconds);
  });
}

void CaseRun::check() {
  const Checker checker(*case_.operation, inputs_);
  std::vector<const Row*> rows;
  std::vector<Tensors> results;
  forLiveRows([&](const Row& row) {
    const auto restoreInputs = [&] {
      inputs_ = bench_.inputPool.make(*case_.operation, case_.inputs());
    };
    Tensors got;
    try {
      bench_.device.runPoisoned([&] {
        got = checker.resultsOf(
            [&](const Tensors& inputs) { return bind(row, inputs).callWithMasks(); });
      });
      if (!checker.inputsAreIntact()) {
        refuse("it wrote to an input that the fusion only reads");
      }
    } catch (...) {
      restoreInputs();
      throw;
    }
    rows.push_back(&row);
    results.push_back(got);
  });

  const FamilyDescription& family = case_.definition->family.description();
  const std::vector<Verdict> verdicts =
      checker.judge(std::move(results), family.reference ? family.reference : family.baseline,
                    checkedElements(bench_.device.isCuda()));
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool excused =
        rows[i]->kind == Row::Kind::Baseline && std::isfinite(verdicts[i].maxError);
    if (!verdicts[i].isAccurate() && !excused) {
      bench_.ledger.fail(rows[i]->name, "wrong result: " + verdicts[i].mismatch);
    }
    findings_.verdicts[rows[i]->name] = verdicts[i];
  }
}

void CaseRun::warmUp() {
  Clock clock;
  bool gated = bench_.device.isCuda();
  forLiveRows([&](const Row& row) {
    const Call work = timedCall(row);
    if (!bench_.options.verify || findings_.complete) {
      work();  // the check was the first call otherwise: it compiles, loads and tunes
    }
    const double start = clock.now();
    peakBytes_[row.name] = bench_.device.peakBytes(work);
    if (!findings_.complete && clock.now() - start > bench_.limits.callSeconds(case_)) {
      leaveOutIfSlow(bench_.device.time(work, {.coldCache = false}).seconds);
    }
    gated = gated && !findings_.complete && bench_.device.canGate(work);
  });
  if (!findings_.complete) {
    findings_.protocol = {bench_.options.coldCache, gated};
  }
}

SamplingRule CaseRun::samplingRule(const Row& row) const {
  // Google Benchmark's statistics need every repetition to have as many iterations as the first.
  if (const auto* earlier = bench_.ledger.measurements(row.name)) {
    return SamplingRule::exactly(earlier->front().time.samples);
  }
  if (const auto count = bench_.options.sampleCount) {
    return SamplingRule::exactly(*count);
  }
  const SamplingRule rule = bench_.device.samplingRule();
  return bench_.options.sampleSeconds ? rule.lasting(*bench_.options.sampleSeconds) : rule;
}

Measurement CaseRun::measure(const Row& row) {
  const Call work = timedCall(row);
  Clock clock;
  const double warmUntil = clock.now() + bench_.options.warmupSeconds;
  do {  // at least once, since the roofline's copy has had the allocator's blocks meanwhile
    stopIfInterrupted();
    bench_.device.time(work, {.coldCache = false});
  } while (clock.now() < warmUntil);

  Statistics time = sampleByRule([&] { return bench_.device.time(work, findings_.protocol); },
                                 samplingRule(row), clock);
  if (!bench_.options.statistics) {
    time.times = std::vector<double>();
  }
  const Verdict& verdict = findings_.verdicts[row.name];
  const std::string label = row.kind == Row::Kind::Fused ? fused_.label() : row.label;
  const compiler::Cost cost = case_.cost();
  return {.time = std::move(time),
          .label = label + (verdict.isAccurate() ? "" : " (inaccurate)"),
          .bytes = cost.bytes(),
          .flops = cost.flops,
          .floorSeconds = findings_.floorSeconds,
          .maxError = verdict.maxError,
          .peakBytes = peakBytes_.at(row.name),
          .gated = findings_.protocol.gated};
}

}  // namespace nvfuser_bench
