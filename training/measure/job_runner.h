#pragma once

#include "training/measure/engine_run.h"
#include "training/step/first_step_check.h"
#include "utils/measure/roofline.h"
#include "utils/measure/row_error_handler.h"
#include "utils/measure/standings.h"
#include "utils/measure/visit.h"

namespace nvfuser_bench::training {

// Checks and times the rows of models, in any order. It holds one job at a time. The job's engines
// take turns if they fit in `freeBytes` together, and otherwise run one after the other.
class JobRunner {
 public:
  JobRunner(Device& device, const Options& options, Ledger& ledger, Profiler& profiler,
            int64_t freeBytes)
      : device_(device),
        options_(options),
        ledger_(ledger),
        profiler_(profiler),
        freeBytes_(freeBytes) {}

  // Sees to it that the ledger has the row's next repetition, or the reason why it has none.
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

  using Rows = std::vector<const EngineRow*>;
  using Runs = std::map<const EngineRow*, EngineRun>;
  using Repetition = std::vector<TimedRow>;

  void forLiveRows(const Rows& rows, const std::function<void(const EngineRow&)>& work);
  void prepareJob(const Job& job);
  // A peer is always checked, since a trace can go wrong in silence.
  bool isChecked(const EngineRow& row) const { return options_.verify || row.engine.peer; }
  void check(const EngineRow& row);
  Runs warmUp(const Rows& rows);
  void timeRepetition(const Rows& rows, Runs& runs, Repetition& timed);
  Measurement completed(const EngineRow& row, Measurement result);
  void visitJob(const Job& job, const Visit& visit);

  Device& device_;
  const Options& options_;
  Ledger& ledger_;
  Profiler& profiler_;
  int64_t freeBytes_;
  Clock clock_;
  RowErrorHandler errorHandler_{device_, ledger_};
  Roofline roofline_{device_};
  RepetitionRequests requests_;
  std::map<const EngineRow*, Checked> checked_;
  std::unique_ptr<Shared> shared_;
};

}  // namespace nvfuser_bench::training
