#pragma once

#include "training/jobs/job.h"
#include "training/step/trainer.h"
#include "utils/devices/device.h"
#include "utils/measure/profiler.h"

namespace nvfuser_bench::training {

// One engine on one job. The constructor warms it up, so that it is ready to be timed.
class EngineRun {
 public:
  EngineRun(const Job& job, std::unique_ptr<Engine> engine, const Tensors& weights, Device& device,
            const Options& options, Clock& clock);

  // Returns the time of the last warm-up step that compiled nothing, or 0 if there was none.
  double warmStepSeconds() const { return warmStepSeconds_; }

  // Times the job's steps. It fills in only the fields that depend on the engine.
  Measurement measure(const std::string& row, Profiler& profiler);
  void profile(const std::string& row, Profiler& profiler);

 private:
  const Batch& batchAt(int64_t length, int64_t step);
  void untimed(const Batch& batch, bool updates);
  void warmUp();
  // Clears the gradients, and returns the job's first `count` steps as calls.
  std::vector<Call> prepareSteps(int64_t count);
  std::vector<Sample> takeSteps(const std::vector<Call>& steps);
  // Returns the loss scale, and the number of overflows so far.
  std::pair<double, int64_t> readScaler() const;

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
