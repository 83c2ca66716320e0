#pragma once

#include "utils/cases/case.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// Returns the cases and rows that --benchmark_filter, --shapes, --axis and the families' options
// select. Refuses an empty selection.
std::vector<Case> selectCases(const std::vector<Definition>& definitions, const Options& options,
                              bool onCuda);

// Lists the stems, alone and with their types and prefixes, to suggest for a misspelt filter.
std::vector<std::string> namesToSuggest(const std::vector<Definition>& definitions,
                                        const std::vector<std::string>& prefixes);

}  // namespace nvfuser_bench
