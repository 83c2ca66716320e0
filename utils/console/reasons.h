// The closing lists of rows that need a word of explanation. Each groups its rows by reason.
#pragma once

#include "utils/console/screen.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

// Prints the rows whose time needs care: those that were disturbed, throttled or not gated, that
// missed a fast schedule, and baselines that are inaccurate.
void printCautions(const std::vector<ListedRow>& rows, const Ledger& ledger, bool expectsGate,
                   const Screen& screen);

void printLeftOut(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen);

void printFailures(const Ledger& ledger, const Screen& screen);

}  // namespace nvfuser_bench
