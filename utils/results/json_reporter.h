#pragma once

#include <benchmark/benchmark.h>

#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"
#include "utils/results/region_entry.h"

namespace nvfuser_bench {

// Writes Google Benchmark's JSON, and then the sections `failures`, `skipped` and `axes`. With
// --statistics it adds `samples`, and with --workload `regions`.
class JsonReporter final : public benchmark::JSONReporter {
 public:
  JsonReporter(const std::vector<ListedRow>& rows, const Ledger& ledger, const EarlierRun& earlier,
               std::vector<RegionEntry> regions = {})
      : rows_(rows), ledger_(ledger), earlier_(earlier), regions_(std::move(regions)) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override { GetOutputStream() << ending(); }

  // Returns the text that turns the output so far into a complete file. It lists the rows that have
  // not run yet as skipped, with the reason "interrupted".
  std::string ending() const;

 private:
  const std::vector<ListedRow>& rows_;
  const Ledger& ledger_;
  const EarlierRun& earlier_;
  std::vector<RegionEntry> regions_;
  std::set<std::string> reported_;
  std::vector<std::string> samples_ =
      mapped(earlier_.samples, std::mem_fn(&EarlierRun::Entry::json));
};

}  // namespace nvfuser_bench
