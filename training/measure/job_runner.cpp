#include "training/measure/job_runner.h"

#include <ATen/record_function.h>

#include <cmath>

#include "base/errors.h"
#include "training/jobs/job_limits.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {

void JobRunner::forLiveRows(const Rows& rows, const std::function<void(const EngineRow&)>& work) {
  for (const EngineRow* row : rows) {
    if (!ledger_.isDropped(row->listed.name)) {
      errorHandler_.run({row->listed.name}, [&] { work(*row); });
    }
  }
}

void JobRunner::prepareJob(const Job& job) {
  shared_.reset();
  device_.releaseCachedMemory();
  auto shared = std::make_unique<Shared>(Shared{&job, job.model()});
  shared->cost = {.bytesRead = std::llround(job.bytes()), .flops = job.flops()};
  shared->floorSeconds = roofline_.floorSeconds(shared->cost, job.precision.input,
                                                {.coldCache = false}, device_.samplingRule());
  shared->weights = drawWeights(shared->model, job.precision, job.seed);
  if (anyOf(job.rows, [&](const EngineRow& row) { return isChecked(row); })) {
    shared->check.emplace(shared->model, job.precision, device_.backend(), shared->weights,
                          job.seed, job.lengths()[0]);
  }
  shared_ = std::move(shared);
}

void JobRunner::check(const EngineRow& row) {
  RECORD_USER_SCOPE("harness::check");
  const double start = clock_.now();
  const Verdict verdict = isChecked(row)
                              ? shared_->check.value().judge(row.engine.make, row.engine.peer.get())
                              : Verdict();
  checked_[&row] = {verdict, row.engine.is(makeEager) ? 0 : clock_.now() - start};
}

JobRunner::Runs JobRunner::warmUp(const Rows& rows) {
  RECORD_USER_SCOPE("harness::prepare");
  const Job& job = *shared_->job;
  Runs runs;
  device_.releaseCachedMemory();
  forLiveRows(rows, [&](const EngineRow& row) {
    auto engine = row.engine.make(
        {shared_->model, job.precision, kDropout, device_.backend(), row.engine.peer.get()});
    const double seconds =
        runs.try_emplace(&row, job, std::move(engine), shared_->weights, device_, options_, clock_)
            .first->second.warmStepSeconds();
    if (seconds > options_.maxCallSeconds.value_or(INFINITY)) {
      ledger_.skip(row.listed.name,
                   concat("one step takes ", seconds, " s, which is past --max_call_seconds"));
      runs.erase(&row);
    }
  });
  return runs;
}

// Adds to an engine's measurement what comes from its job and its check.
Measurement JobRunner::completed(const EngineRow& row, Measurement result) {
  const auto& [verdict, compileSeconds] = checked_.at(&row);
  result.label += verdict.isAccurate() ? "" : " (inaccurate)";
  result.bytes = shared_->cost.bytesRead;
  result.flops = shared_->cost.flops;
  result.floorSeconds = shared_->floorSeconds;
  result.maxError = verdict.maxError;
  result.furtherCounters.at("compile_seconds") += compileSeconds;
  if (const auto& tuner = device_.backend().tuner; tuner && row.engine.is(makeAheadOfTime)) {
    result.tunings = tuner->takeFindings();
  }
  return result;
}

void JobRunner::timeRepetition(const Rows& rows, Runs& runs, Repetition& timed) {
  const std::vector<Contestant> contestants = mapped(rows, [&](const EngineRow* row) {
    const auto takeTurn = [&, row](int64_t round) {
      std::optional<Sample> sample;
      forLiveRows({row}, [&](const EngineRow& /*live*/) {
        sample = runs.at(row).takeTurn(round, /*followsOthers=*/runs.size() > 1, profiler_);
      });
      return sample;
    };
    SamplingRule rule = SamplingRule::exactly(turnsOf(*shared_->job));
    rule.retakesDisturbed = !profiler_.needsBlocks() && !options_.dryRun;
    return Contestant{takeTurn, rule};
  });
  std::vector<Series> series;
  // Under an external profiler there is only one row.
  profiler_.capture(rows.front()->listed.name,
                    [&] { series = sampleInRounds(contestants, clock_); });
  forLiveRows(rows, [&](const EngineRow& row) {
    timed.push_back({row.listed.name, row.engine.is(makeEager), series[indexOf(rows, &row)],
                     completed(row, runs.at(&row).measurement()), row.listed.isPeer});
  });
}

void JobRunner::visitJob(const Job& job, const Visit& visit) {
  const Rows rows = mapped(job.rows, [](const EngineRow& row) { return &row; });
  {
    RECORD_USER_SCOPE("harness::prepare");
    if (!shared_ || shared_->job != &job) {
      prepareJob(job);
    }
    forLiveRows(rows, [&](const EngineRow& row) {
      if (row.engine.peer) {
        ledger_.excuse(row.listed.name);
      }
      if (!checked_.contains(&row)) {
        check(row);
      }
    });
  }
  const bool takeTurns =
      !profiler_.needsBlocks() && bytesNeededTogether(job, device_.isCuda(), options_.verify) <=
                                      static_cast<double>(freeBytes_);
  const std::vector<Rows> groups =
      takeTurns ? std::vector<Rows>{rows}
                : mapped(rows, [](const EngineRow* row) { return Rows{row}; });
  std::vector<Repetition> repetitions(visit.repetitions);
  for (const Rows& group : groups) {
    Runs runs = warmUp(group);
    for (size_t i = 0; i < repetitions.size() && !runs.empty(); ++i) {
      errorHandler_.run(mapped(group, [](const EngineRow* row) { return row->listed.name; }),
                        [&] { timeRepetition(group, runs, repetitions[i]); });
    }
    if (visit.isLast && profiler_.isWanted()) {
      forLiveRows(group,
                  [&](const EngineRow& row) { runs.at(&row).profile(row.listed.name, profiler_); });
    }
  }
  for (Repetition& repetition : repetitions) {
    recordTogether(std::move(repetition), Average::Mean, ledger_);
  }
}

void JobRunner::measure(const Job& job, const EngineRow& row) {
  if (const Visit visit = requests_.next(row.listed.name, ledger_, options_);
      visit.repetitions > 0) {
    errorHandler_.run(mapped(job.rows, [](const EngineRow& each) { return each.listed.name; }),
                      [&] { visitJob(job, visit); });
  }
}

}  // namespace nvfuser_bench::training
