#pragma once

#include "training/jobs/job.h"
#include "training/step/trainer.h"
#include "utils/devices/device.h"
#include "utils/measure/profiler.h"

namespace nvfuser_bench::training {

// A job's timed steps are cut into turns of whole accumulations. Returns how many there are.
int64_t turnsOf(const Job& job);

// One engine on one job. The constructor warms it up, so that it is ready to be timed.
class EngineRun {
 public:
  EngineRun(const Job& job, std::unique_ptr<Engine> engine, const Tensors& weights, Device& device,
            const Options& options, Clock& clock);

  // Returns the time of the last warm-up step that compiled nothing, or 0 if there was none.
  double warmStepSeconds() const { return warmStepSeconds_; }

  // Times the steps of one turn, in place of any earlier try, and returns their total time.
  // `followsOthers` says that other engines have run since this one's last turn.
  Sample takeTurn(int64_t number, bool followsOthers, const Profiler& profiler);
  // Sums up the latest try of each turn. It fills in only the fields that depend on the engine.
  Measurement measurement() const;

  void profile(const std::string& row, Profiler& profiler);

 private:
  struct Turn {
    std::vector<Sample> steps{};
    int64_t peakBytes = 0;
    int64_t compilations = 0;
    int64_t overflows = 0;
  };

  const Batch& batchAt(int64_t length, int64_t step);
  void untimed(const Batch& batch, bool updates);
  void warmUp();
  // Clears the gradients, and returns the job's steps from `first` to before `end` as calls.
  std::vector<Call> prepareSteps(int64_t first, int64_t end);
  std::vector<Sample> takeSteps(const std::vector<Call>& steps);
  // Returns the loss scale, and the number of overflows so far.
  std::pair<double, int64_t> readScaler() const;

  const Job& job_;
  Device& device_;
  const Options& options_;
  Clock& clock_;
  int64_t bytesOfOthers_;  // What all other tensors held when this engine last began to work.
  int64_t heldBytes_ = 0;  // What this engine held when it last stopped.
  std::unique_ptr<Engine> engine_;
  Trainer trainer_;
  std::map<std::pair<int64_t, int>, Batch> batches_;
  std::vector<Turn> turns_;
  double compileSeconds_ = 0;
  double warmupSeconds_ = 0;
  double warmStepSeconds_ = 0;
};

}  // namespace nvfuser_bench::training
