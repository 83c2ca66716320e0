#pragma once

#include <ostream>

#include "utils/cases/case.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench {

// Prints the closing table, with each fused row and user's variant beside its fastest baseline.
void printSpeedups(const std::vector<Case>& cases, const Ledger& ledger, std::ostream& out);

// For --autotune, prints how far the default schedules were from the best, and each schedule that
// beat them.
void printTunings(const Ledger& ledger, std::ostream& out);

// Prints the rows that were left out or failed, with their reasons.
void printUntimedRows(const Ledger& ledger, std::ostream& out);

}  // namespace nvfuser_bench
