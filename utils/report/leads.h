// The closing table of a run with peers: each family's lead over the best of all its rivals.
#pragma once

#include "utils/report/table.h"
#include "utils/results/ledger.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

constexpr const char* kLeadsHeading = "Lead over the fastest of the baselines and the peers";

// Returns the table with its heading line, or nothing if no peer has a time.
std::vector<Line> tableOfLeads(const std::vector<ListedRow>& rows, const Ledger& ledger);

void printLeads(const std::vector<ListedRow>& rows, const Ledger& ledger, std::ostream& out);

}  // namespace nvfuser_bench
