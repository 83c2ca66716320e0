#pragma once

#include "training/measure/engine_run.h"
#include "training/step/first_step_check.h"
#include "utils/measure/roofline.h"
#include "utils/measure/row_error_handler.h"

namespace nvfuser_bench::training {

// Checks and times the rows of models, in any order. It holds one job's weights and one engine's
// state at a time.
class JobRunner {
 public:
  JobRunner(Device& device, const Options& options, Ledger& ledger, Profiler& profiler)
      : device_(device), options_(options), ledger_(ledger), profiler_(profiler) {}

  // Records one repetition of the row in the ledger, or the reason why it has none.
  void measure(const Job& job, const EngineRow& row);

 private:
  struct Shared {
    const Job* job;
    Model model;
    Tensors weights{};
    compiler::Cost cost{};
    double floorSeconds = 0;
    std::optional<FirstStepCheck> check{};
  };

  struct Checked {
    Verdict verdict;
    double compileSeconds;
  };

  void prepareJob(const Job& job);
  void check(const EngineRow& row);
  void checkAndTime(const Job& job, const EngineRow& row);

  Device& device_;
  const Options& options_;
  Ledger& ledger_;
  Profiler& profiler_;
  Clock clock_;
  RowErrorHandler errorHandler_{device_, ledger_};
  Roofline roofline_{device_};
  std::map<const EngineRow*, Checked> checked_;
  std::unique_ptr<Shared> shared_;
  const EngineRow* running_ = nullptr;
  std::optional<EngineRun> run_;
};

}  // namespace nvfuser_bench::training
