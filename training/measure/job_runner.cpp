#include "training/measure/job_runner.h"

#include <ATen/record_function.h>

#include <cmath>

#include "base/errors.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {

void JobRunner::prepareJob(const Job& job) {
  shared_.reset();
  device_.releaseCachedMemory();
  auto shared = std::make_unique<Shared>(Shared{&job, job.model()});
  shared->cost = {.bytesRead = std::llround(job.bytes()), .flops = job.flops()};
  shared->floorSeconds = roofline_.floorSeconds(shared->cost, job.precision.input,
                                                {.coldCache = false}, device_.samplingRule());
  shared->weights = drawWeights(shared->model, job.precision, job.seed);
  if (options_.verify) {
    shared->check.emplace(shared->model, job.precision, device_.backend(), shared->weights,
                          job.seed, job.lengths()[0]);
  }
  shared_ = std::move(shared);
}

void JobRunner::check(const EngineRow& row) {
  RECORD_USER_SCOPE("harness::check");
  const double start = clock_.now();
  const Verdict verdict = shared_->check ? shared_->check->judge(row.engine.make) : Verdict();
  checked_[&row] = {verdict, row.engine.is(makeEager) ? 0 : clock_.now() - start};
}

void JobRunner::checkAndTime(const Job& job, const EngineRow& row) {
  if (running_ != &row) {
    RECORD_USER_SCOPE("harness::prepare");
    running_ = nullptr;
    run_.reset();
    if (!shared_ || shared_->job != &job) {
      prepareJob(job);
    }
    if (!checked_.contains(&row)) {
      check(row);
    }
    device_.releaseCachedMemory();
    run_.emplace(job, row.engine.make({shared_->model, job.precision, kDropout, device_.backend()}),
                 shared_->weights, device_, options_, clock_);
    running_ = &row;
  }
  if (run_->warmStepSeconds() > options_.maxCallSeconds.value_or(INFINITY)) {
    return ledger_.skip(row.listed.name, concat("one step takes ", run_->warmStepSeconds(),
                                                " s, which is past --max_call_seconds"));
  }
  const auto& [verdict, compileSeconds] = checked_.at(&row);
  Measurement result = run_->measure(row.listed.name, profiler_);
  result.label += verdict.isAccurate() ? "" : " (inaccurate)";
  result.bytes = shared_->cost.bytesRead;
  result.flops = shared_->cost.flops;
  result.floorSeconds = shared_->floorSeconds;
  result.maxError = verdict.maxError;
  result.furtherCounters.at("compile_seconds") += compileSeconds;
  if (const auto& tuner = device_.backend().tuner) {
    result.tunings = tuner->takeFindings();
  }
  ledger_.record(row.listed.name, result);
  if (profiler_.isDue(row.listed.name)) {
    run_->profile(row.listed.name, profiler_);
  }
}

void JobRunner::measure(const Job& job, const EngineRow& row) {
  if (!ledger_.isDropped(row.listed.name)) {
    errorHandler_.run({row.listed.name}, [&] { checkAndTime(job, row); });
  }
}

}  // namespace nvfuser_bench::training
