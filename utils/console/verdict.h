// The closing verdict of a run of operators, on the fused rows and the user's variants.
#pragma once

#include "utils/console/screen.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

// Prints a line for each family and variant, with the means of its small and its large cases.
void printFamilyMeans(const std::vector<ListedRow>& rows, const Ledger& ledger,
                      const Screen& screen);

// Prints the rows that are slower than a baseline beyond doubt, the worst first.
void printLosses(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen);

// Prints nothing in a run without peers.
void printLeads(const std::vector<ListedRow>& rows, const Ledger& ledger, const Screen& screen);

}  // namespace nvfuser_bench
