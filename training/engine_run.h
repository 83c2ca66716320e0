#pragma once

#include "training/job.h"
#include "training/trainer.h"
#include "utils/devices/device.h"
#include "utils/report/ledger.h"

namespace nvfuser_bench::training {

// One row of a job, warmed up and ready to be timed.
class EngineRun {
 public:
  EngineRun(const Job& job, std::unique_ptr<Engine> engine, const Tensors& weights, Device& device,
            const Options& options, Clock& clock);

  // Of the last warm-up step that compiled nothing, or 0.
  double warmStepSeconds() const { return warmStepSeconds_; }

  // Times the job's steps. Fills in what depends on the engine.
  Measurement measure();

 private:
  const Batch& batchAt(int64_t length, int64_t step);
  void untimed(const Batch& batch, bool updates);
  void warmUp();
  std::vector<Sample> takeSteps(const std::vector<const Batch*>& batches);
  int64_t overflows() const { return trainer_.scaler() ? trainer_.scaler()->overflows() : 0; }

  const Job& job_;
  Device& device_;
  const Options& options_;
  Clock& clock_;
  int64_t bytesBefore_;
  std::unique_ptr<Engine> engine_;
  Trainer trainer_;
  std::map<std::pair<int64_t, int>, Batch> batches_;
  double compileSeconds_ = 0;
  double warmupSeconds_ = 0;
  double warmStepSeconds_ = 0;
};

}  // namespace nvfuser_bench::training
