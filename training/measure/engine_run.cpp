#include "training/measure/engine_run.h"

#include <ATen/Context.h>
#include <ATen/record_function.h>

#include "base/interrupt.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {

namespace {

// The number of batches of each length. Steps use them in turn.
constexpr int kBatches = 2;

// Each turn ends with a wait for the device, which real training does not have, so there are few.
// Six is the least number whose range is a 95% interval for the median.
constexpr int64_t kMostTurns = 6;
// A step that takes this long does not notice what was in the caches when it began.
constexpr double kLongStepSeconds = 0.02;

// Returns the first step of a turn. The accumulations are shared out evenly.
int64_t firstStepOf(const Job& job, int64_t turn) {
  const int64_t accumulations = ceilDiv(job.steps, job.accumulationSteps);
  return std::min(job.steps, accumulations * turn / turnsOf(job) * job.accumulationSteps);
}

}  // namespace

int64_t turnsOf(const Job& job) {
  return std::min(kMostTurns, ceilDiv(job.steps, job.accumulationSteps));
}

EngineRun::EngineRun(const Job& job, std::unique_ptr<Engine> engine, const Tensors& weights,
                     Device& device, const Options& options, Clock& clock)
    : job_(job),
      device_(device),
      options_(options),
      clock_(clock),
      bytesOfOthers_(device.liveBytes()),
      engine_(std::move(engine)),
      trainer_(*engine_, weights, job.entry->optimizer, job.accumulationSteps),
      turns_(turnsOf(job)) {
  at::manual_seed(job.seed);
  warmUp();
  prepareSteps(0, job.steps);  // This places the batches.
  heldBytes_ = device_.liveBytes() - bytesOfOthers_;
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
  RECORD_USER_SCOPE("harness::warm_up");
  const Shape possible = possibleLengths(job_.sizes.seq, job_.entry->isDynamic);
  const Shape lengths = drawLengths(possible, job_.warmupSteps, job_.seed + 1);
  // Every length of the timed steps gets a warm-up, because the libraries also build kernels for
  // each new length, and no engine can count those.
  for (const int64_t length : job_.entry->isDynamic ? unionOf({}, job_.lengths()) : Shape()) {
    if (!contains(lengths, length)) {
      untimed(batchAt(length, 0), /*updates=*/false);
      trainer_.dropGradients();
    }
  }
  // The last warm-up step always updates the parameters, so that the optimizer is warm too.
  for (int64_t step = 0; step < job_.warmupSteps; ++step) {
    untimed(batchAt(lengths[step], step),
            (step + 1) % job_.accumulationSteps == 0 || step + 1 == job_.warmupSteps);
  }
  while (warmupSeconds_ < options_.warmupSeconds) {
    untimed(batchAt(possible[0], 0), /*updates=*/true);
  }
}

std::vector<Call> EngineRun::prepareSteps(int64_t first, int64_t end) {
  RECORD_USER_SCOPE("harness::prepare");
  trainer_.dropGradients();
  const Shape lengths = job_.lengths();
  std::vector<Call> steps(end - first);
  for (int64_t step = first; step < end; ++step) {
    steps[step - first] = [this, &batch = batchAt(lengths[step % job_.steps], step),
                           updates = (step + 1) % job_.accumulationSteps == 0] {
      trainer_.step(batch, updates);
    };
  }
  return steps;
}

// Only the last step waits for the device, as in real training. So the samples add up to the wall
// time, but on a GPU a single one is not the time of its step.
std::vector<Sample> EngineRun::takeSteps(const std::vector<Call>& steps) {
  std::vector<Sample> samples(steps.size());
  device_.synchronise();
  double last = clock_.now();
  for (size_t step = 0; step < steps.size(); ++step) {
    stopIfInterrupted();
    steps[step]();
    const double now = clock_.now();
    samples[step] = {.seconds = now - last, .hostSeconds = now - last};
    last = now;
  }
  device_.synchronise();
  samples.back().seconds += clock_.now() - last;
  return samples;
}

std::pair<double, int64_t> EngineRun::readScaler() const {
  RECORD_USER_SCOPE("harness::prepare");
  const std::optional<LossScaler>& scaler = trainer_.scaler();
  return {scaler ? scaler->scale().item<double>() : 1, scaler ? scaler->overflows() : 0};
}

void EngineRun::profile(const std::string& row, Profiler& profiler) {
  bytesOfOthers_ = device_.liveBytes() - heldBytes_;
  const std::vector<Call> steps =
      prepareSteps(0, roundUp(profiler.callCount(), std::min(job_.accumulationSteps, job_.steps)));
  profiler.profile(row, steps, /*coldCache=*/false, bytesOfOthers_);
}

Sample EngineRun::takeTurn(int64_t number, bool followsOthers, const Profiler& profiler) {
  bytesOfOthers_ = device_.liveBytes() - heldBytes_;
  const int64_t first = firstStepOf(job_, number);
  const int64_t end = firstStepOf(job_, number + 1);
  if (followsOthers && warmStepSeconds_ > 0 && warmStepSeconds_ < kLongStepSeconds) {
    // An untimed accumulation brings back what the other engines have evicted from the caches.
    takeSteps(prepareSteps(first, std::min(first + job_.accumulationSteps, end)));
  }
  const auto steps = mapped(prepareSteps(first, end),
                            [&](const Call& step) { return profiler.asIteration(step); });
  const int64_t compilations = engine_->compilations();
  const int64_t overflows = readScaler().second;

  Turn& turn = turns_.at(number);
  turn.peakBytes = device_.liveBytes() - bytesOfOthers_;
  Sample total = device_.watch({.coldCache = false}, [&] {
    turn.peakBytes += device_.peakBytes([&] { turn.steps = takeSteps(steps); });
    Sample sum;
    for (const Sample& step : turn.steps) {
      sum.seconds += step.seconds;
    }
    return sum;
  });
  turn.compilations = engine_->compilations() - compilations;
  turn.overflows = readScaler().second - overflows;
  heldBytes_ = device_.liveBytes() - bytesOfOthers_;
  if (turn.compilations > 0) {
    // The compiler's processes are the engine's own work, which a second try would hide.
    total.disturbance = Disturbance::None;
  }
  return total;
}

Measurement EngineRun::measurement() const {
  Turn all;
  for (const Turn& turn : turns_) {
    all.steps.insert(all.steps.end(), turn.steps.begin(), turn.steps.end());
    all.peakBytes = std::max(all.peakBytes, turn.peakBytes);
    all.compilations += turn.compilations;
    all.overflows += turn.overflows;
  }
  Statistics time = summarise(all.steps);
  time.seconds = distributionOf(time.times).mean;
  time.hostSeconds = distributionOf(mapped(all.steps, std::mem_fn(&Sample::hostSeconds))).mean;
  const bool optimizes = job_.entry->optimizer != OptimizerKind::None;
  return {.time = std::move(time),
          .label = engine_->label(),
          .peakBytes = all.peakBytes,
          .furtherCounters = {
              {"compile_seconds", compileSeconds_},
              {"warmup_seconds", warmupSeconds_},
              {"warmup_steps", job_.warmupSteps},
              {"late_compilations", all.compilations},
              {"updates", optimizes ? job_.steps / job_.accumulationSteps : 0},
              {"overflows", all.overflows},
              {"loss_scale", readScaler().first},
          }};
}

}  // namespace nvfuser_bench::training
