#pragma once

#include "training/jobs/job.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench::training {

// Prints a table of the job's engines, and then their times and speed-ups on one line that starts
// with ">>>".
void printSummary(const Job& job, const Ledger& ledger, std::ostream& out);

// Says what each engine runs on, and which engines needed a longer warm-up.
void printNotes(const std::vector<Job>& jobs, const Ledger& ledger, std::ostream& out);

}  // namespace nvfuser_bench::training
