#include "training/workload.h"

#include "base/errors.h"
#include "training/jobs/job_limits.h"
#include "training/jobs/planning.h"
#include "training/measure/job_runner.h"
#include "training/measure/summary.h"

namespace nvfuser_bench::training {

namespace {

class TrainingWorkload final : public Workload {
 public:
  TrainingWorkload(const Options& options, bool onCuda)
      : options_(options), onCuda_(onCuda), jobs_(selectJobs(options, onCuda)) {
    numberRows();
  }

  std::vector<ListedRow> rows() const override {
    return mapped(places_, [](const auto& place) { return place.second->listed; });
  }

  Context context() const override { return {{"seed", concat(options_.training.seed)}}; }

  void dropFinished(const EarlierRun& earlier) override {
    for (Job& job : jobs_) {
      earlier.dropFinished(job.rows, [](const EngineRow& row) { return row.listed.name; });
    }
    numberRows();
  }

  void admit(int64_t freeBytes, Ledger& ledger) override {
    freeBytes_ = freeBytes;
    for (Job& job : jobs_) {
      if (const auto reason = reasonToLeaveOut(job, options_, onCuda_, freeBytes)) {
        for (const EngineRow& row : std::exchange(job.rows, {})) {
          ledger.skip(row.listed.name, *reason);
        }
      }
    }
    numberRows();
  }

  std::vector<PlannedFusion> plan(const compiler::Target& target) const override {
    std::vector<PlannedFusion> planned;
    for (const auto& [job, row] : places_) {
      if (row->engine.is(makeAheadOfTime)) {
        std::ranges::move(planJob(*job, target), std::back_inserter(planned));
      }
    }
    if (planned.empty()) {
      refuse("--dump_kernels: a model has generated kernels only under --aot_autograd");
    }
    return planned;
  }

  double weightOf(size_t row) const override {
    const Job& job = *places_[row].first;
    return job.flops() * static_cast<double>(job.warmupSteps + job.steps);
  }

  std::function<void(size_t)> start(Device& device, Ledger& ledger, Profiler& profiler) override {
    const auto runner = std::make_shared<JobRunner>(device, options_, ledger, profiler, freeBytes_);
    return
        [this, runner](size_t row) { runner->measure(*places_[row].first, *places_[row].second); };
  }

  void printSummary(const Ledger& ledger, std::ostream& out) const override {
    for (const Job& job : jobs_) {
      training::printSummary(job, ledger, out);
    }
  }

  void printNotes(const Ledger& ledger, std::ostream& out) const override {
    training::printNotes(jobs_, ledger, out);
  }

 private:
  void numberRows() {
    places_.clear();
    for (const Job& job : jobs_) {
      for (const EngineRow& row : job.rows) {
        places_.emplace_back(&job, &row);
      }
    }
  }

  const Options& options_;
  bool onCuda_;
  int64_t freeBytes_ = 0;
  std::vector<Job> jobs_;
  std::vector<std::pair<const Job*, const EngineRow*>> places_;
};

}  // namespace

std::unique_ptr<Workload> selectWorkload(const Options& options, bool onCuda) {
  return std::make_unique<TrainingWorkload>(options, onCuda);
}

}  // namespace nvfuser_bench::training
