// Lists what a run would measure. `format` is that of --benchmark_format.
#pragma once

#include <ostream>

#include "utils/results/listed_row.h"

namespace nvfuser_bench {

// For --benchmark_list_tests, prints each row's name.
void listRows(const std::vector<ListedRow>& rows, const std::string& format, std::ostream& out);

// For --list_families, prints each stem with its arguments, its types and its number of shapes.
void listFamilies(const std::vector<ListedRow>& rows, const std::string& format, std::ostream& out);

}  // namespace nvfuser_bench
