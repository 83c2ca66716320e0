#pragma once

#include "training/jobs/job.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench::training {

// Prints a table of the job's engines, and then their times and speed-ups on one line that starts
// with ">>>".
void printSummary(const Job& job, const Ledger& ledger, std::ostream& out);

}  // namespace nvfuser_bench::training
