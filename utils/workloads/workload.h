// A workload is what a run measures: operators, their overheads, or whole training steps.
#pragma once

#include "utils/devices/device.h"
#include "utils/measure/profiler.h"
#include "utils/options/options.h"
#include "utils/report/kernel_dump.h"
#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/region_entry.h"

namespace nvfuser_bench {

class Workload {
 public:
  virtual ~Workload() = default;

  // Returns the rows that are still to run. The methods below identify a row by its index here.
  virtual std::vector<ListedRow> rows() const = 0;
  virtual Context context() const { return {}; }
  // Lists every region of the captured models, whether its rows are selected or not.
  virtual std::vector<RegionEntry> regions() const { return {}; }

  virtual void dropFinished(const EarlierRun& earlier) = 0;
  // Drops the rows that cannot run, and records the reasons in the ledger.
  virtual void admit(int64_t freeBytes, Ledger& ledger) = 0;

  // Returns the plans that this project's compiler would run on `target`, for --dump_kernels.
  virtual std::vector<PlannedFusion> plan(const compiler::Target& /*target*/) const { return {}; }

  // Estimates how long the row takes, in any unit, for the progress line.
  virtual double weightOf(size_t row) const = 0;
  // Returns a function that records one repetition of a row in the ledger, or the reason why it has
  // none.
  virtual std::function<void(size_t row)> start(Device& device, Ledger& ledger,
                                                Profiler& profiler) = 0;

  // Prints the closing tables that follow Google Benchmark's rows.
  virtual void printSummary(const Ledger& /*ledger*/, std::ostream& /*out*/) const {}
  // Prints what the console for people cannot tell from the rows, in their place.
  virtual void printNotes(const Ledger& /*ledger*/, std::ostream& /*out*/) const {}
};

// These make the workload that the options select, and refuse one without rows. `options` must
// outlive the result.
using SelectWorkload = std::unique_ptr<Workload>(const Options& options, bool onCuda);
SelectWorkload selectOperators;
SelectWorkload selectOverheads;

// benchmarks/models.cpp defines this one. It is a weak symbol, so its address is null in a program
// that is linked without the suite's families, and the harness need not depend on training/.
[[gnu::weak]] SelectWorkload selectModels;

}  // namespace nvfuser_bench
