#include "training/engine_run.h"

#include <ATen/Context.h>

#include "training/data.h"
#include "utils/interrupt.h"

namespace nvfuser_bench::training {

namespace {

// Of each length. Steps take them in turn.
constexpr int kBatches = 2;

}  // namespace

EngineRun::EngineRun(const Job& job, std::unique_ptr<Engine> engine, const Tensors& weights,
                     Device& device, const Options& options, Clock& clock)
    : job_(job),
      device_(device),
      options_(options),
      clock_(clock),
      bytesBefore_(device.liveBytes()),
      engine_(std::move(engine)),
      trainer_(*engine_, weights, job.entry->optimizer, job.accumulationSteps) {
  at::manual_seed(job.seed);
  warmUp();
}

const Batch& EngineRun::batchAt(int64_t length, int64_t step) {
  const int number = static_cast<int>(step % kBatches);
  const auto [entry, isNew] = batches_.try_emplace({length, number});
  if (isNew) {
    entry->second = placeBatch(*engine_, job_.precision.input, job_.seed, length, number);
    engine_->endStep();
  }
  return entry->second;
}

void EngineRun::untimed(const Batch& batch, bool updates) {
  stopIfInterrupted();
  const int64_t compilations = engine_->compilations();
  const double start = clock_.now();
  trainer_.step(batch, updates);
  device_.synchronise();
  const double seconds = clock_.now() - start;
  if (engine_->compilations() > compilations) {
    compileSeconds_ += seconds;
  } else {
    warmupSeconds_ += seconds;
    warmStepSeconds_ = seconds;
  }
}

void EngineRun::warmUp() {
  const Shape possible = possibleLengths(job_.sizes.seq, job_.entry->isDynamic);
  if (engine_->compilesAheadOfTime() && job_.entry->isDynamic) {
    for (const int64_t length : possible) {
      untimed(batchAt(length, 0), /*updates=*/false);
      trainer_.dropGradients();
    }
  }
  // The last step updates in any case, so that the optimizer is warm too.
  const Shape lengths = drawLengths(possible, job_.warmupSteps, job_.seed + 1);
  for (int64_t step = 0; step < job_.warmupSteps; ++step) {
    untimed(batchAt(lengths[step], step),
            (step + 1) % job_.accumulationSteps == 0 || step + 1 == job_.warmupSteps);
  }
  while (warmupSeconds_ < options_.warmupSeconds) {
    untimed(batchAt(possible[0], 0), /*updates=*/true);
  }
}

// The samples add up to the wall time. Only the last waits for the device.
std::vector<Sample> EngineRun::takeSteps(const std::vector<const Batch*>& batches) {
  trainer_.dropGradients();
  std::vector<Sample> samples(batches.size());
  device_.synchronise();
  double last = clock_.now();
  for (size_t step = 0; step < batches.size(); ++step) {
    stopIfInterrupted();
    trainer_.step(*batches[step], (step + 1) % job_.accumulationSteps == 0);
    const double now = clock_.now();
    samples[step] = {.seconds = now - last, .hostSeconds = now - last};
    last = now;
  }
  device_.synchronise();
  samples.back().seconds += clock_.now() - last;
  return samples;
}

Measurement EngineRun::measure() {
  int64_t step = 0;
  const auto batches =
      mapped(job_.lengths(), [&](int64_t length) { return &batchAt(length, step++); });
  trainer_.dropGradients();
  const int64_t compilations = engine_->compilations();
  const int64_t overflowsBefore = overflows();
  const int64_t heldBytes = device_.liveBytes() - bytesBefore_;
  std::vector<Sample> samples;
  const int64_t peakBytes = device_.peakBytes([&] { samples = takeSteps(batches); });

  Statistics time = summarise(samples);
  time.seconds = distributionOf(time.times).mean;
  time.hostSeconds = distributionOf(mapped(samples, std::mem_fn(&Sample::hostSeconds))).mean;
  if (!options_.statistics) {
    time.times.clear();
  }
  const auto& scaler = trainer_.scaler();
  const bool optimizes = job_.entry->optimizer != OptimizerKind::None;
  return {.time = std::move(time),
          .label = engine_->label(),
          .peakBytes = heldBytes + peakBytes,
          .furtherCounters = {
              {"compile_seconds", compileSeconds_},
              {"warmup_seconds", warmupSeconds_},
              {"warmup_steps", job_.warmupSteps},
              {"late_compilations", engine_->compilations() - compilations},
              {"updates", optimizes ? job_.steps / job_.accumulationSteps : 0},
              {"overflows", overflows() - overflowsBefore},
              {"loss_scale", scaler ? scaler->scale().item<double>() : 1},
          }};
}

}  // namespace nvfuser_bench::training
