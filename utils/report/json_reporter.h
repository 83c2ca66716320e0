#pragma once

#include <benchmark/benchmark.h>

#include "utils/report/ledger.h"

namespace nvfuser_bench {

// Google Benchmark's JSON, with the rows that have no time in `failures` and `skipped`, and with
// `samples` where they were kept.
class JsonReporter final : public benchmark::JSONReporter {
 public:
  explicit JsonReporter(const Ledger& ledger) : ledger_(ledger) {}

  void Finalize() override;

 private:
  const Ledger& ledger_;
};

}  // namespace nvfuser_bench
