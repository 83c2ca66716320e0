// The default workload: it checks and times families, case by case. They are the registered ones,
// or the regions of captured models.
#include <iostream>

#include "base/errors.h"
#include "base/terminal.h"
#include "utils/capture/families/definitions.h"
#include "utils/cases/selection.h"
#include "utils/cases/shards.h"
#include "utils/measure/case_runner.h"
#include "utils/report/summary.h"
#include "utils/workloads/workload.h"

namespace nvfuser_bench {

namespace {

class OperatorWorkload final : public Workload {
 public:
  OperatorWorkload(const Options& options, bool onCuda)
      : options_(options),
        onCuda_(onCuda),
        shard_(takeShard(selectCases(definitions_, options, onCuda), options, onCuda)) {
    numberRows();
    for (const std::string& note : captured_.notes) {
      std::cerr << "nvfuser_bench: the capture of " << printable(note) << '\n';
    }
  }

  std::vector<ListedRow> rows() const override {
    return mapped(places_, [](const Place& place) { return place.selected->listed(*place.row); });
  }

  Context context() const override {
    return captured_.entries.empty() ? shard_.context
                                     : unionOf(shard_.context, {{"workloads", captured_.digests}});
  }

  std::vector<RegionEntry> regions() const override { return captured_.entries; }

  void dropFinished(const EarlierRun& earlier) override {
    for (Case& selected : shard_.cases) {
      earlier.dropFinished(selected.rows, std::mem_fn(&Row::name));
    }
    std::erase_if(shard_.cases, [](const Case& selected) { return selected.rows.empty(); });
    numberRows();
  }

  void admit(int64_t freeBytes, Ledger& ledger) override {
    limits_.emplace(options_, onCuda_, freeBytes);
    std::erase_if(shard_.cases, [&](const Case& selected) {
      if (!selected.fault.empty()) {
        for (const Row& row : selected.rows) {
          ledger.fail(row.name, selected.fault);
        }
        return true;
      }
      const std::optional<std::string> reason = limits_->reasonToLeaveOut(selected);
      for (size_t i = 0; reason && i < selected.rows.size(); ++i) {
        ledger.skip(selected.rows[i].name, *reason);
      }
      return reason.has_value();
    });
    numberRows();
  }

  std::vector<PlannedFusion> plan(const compiler::Target& target) const override {
    std::vector<PlannedFusion> planned;
    for (const auto& [selected, row] : places_) {
      if (row->kind == Row::Kind::Fused) {
        planned.push_back({row->name, selected->definition->name(), selected->shape,
                           planCase(*selected, target)});
      }
    }
    if (planned.empty()) {
      refuse("--dump_kernels: no NvFuserScheduler row is selected");
    }
    return planned;
  }

  double weightOf(size_t row) const override {
    return expectedSeconds(*places_[row].selected, onCuda_);
  }

  std::function<void(size_t)> start(Device& device, Ledger& ledger, Profiler& profiler) override {
    const auto runner =
        std::make_shared<CaseRunner>(device, options_, limits_.value(), ledger, profiler);
    return
        [this, runner](size_t row) { runner->measure(*places_[row].selected, *places_[row].row); };
  }

  void printSummary(const Ledger& ledger, std::ostream& out) const override {
    printSpeedups(shard_.cases, ledger, out);
  }

 private:
  struct Place {
    const Case* selected;
    const Row* row;
  };

  void numberRows() {
    places_.clear();
    for (const Case& selected : shard_.cases) {
      for (const Row& row : selected.rows) {
        places_.push_back({&selected, &row});
      }
    }
  }

  const Options& options_;
  bool onCuda_;
  capture::CapturedFamilies captured_ = capture::defineWorkloads(options_.workloads, onCuda_);
  std::vector<Definition> definitions_ =
      options_.workloads.empty() ? Registry::global().resolve()
                                 : Registry::global().resolveRegions(captured_.definitions);
  Shard shard_;
  std::vector<Place> places_;
  std::optional<Limits> limits_;
};

}  // namespace

std::unique_ptr<Workload> selectOperators(const Options& options, bool onCuda) {
  return std::make_unique<OperatorWorkload>(options, onCuda);
}

}  // namespace nvfuser_bench
