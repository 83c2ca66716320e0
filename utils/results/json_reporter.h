#pragma once

#include <benchmark/benchmark.h>

#include "utils/results/earlier_run.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

// Google Benchmark's JSON, followed by `failures`, `skipped`, `axes` and any `samples`.
class JsonReporter final : public benchmark::JSONReporter {
 public:
  JsonReporter(const std::vector<ListedRow>& rows, const Ledger& ledger, const EarlierRun& earlier)
      : rows_(rows), ledger_(ledger), earlier_(earlier) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override { GetOutputStream() << ending(); }

  // What makes the output so far a whole file. Rows still to come are skipped as interrupted.
  std::string ending() const;

 private:
  const std::vector<ListedRow>& rows_;
  const Ledger& ledger_;
  const EarlierRun& earlier_;
  std::set<std::string> reported_;
  std::vector<std::string> samples_ = earlier_.samples;
};

}  // namespace nvfuser_bench
