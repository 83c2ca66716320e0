#pragma once

#include <functional>
#include <string>
#include <vector>

namespace nvfuser_bench {

using Filter = std::function<bool(const std::string& name)>;

// Reads --benchmark_filter as Google Benchmark does: a POSIX regular expression, which a leading
// '-' negates.
Filter makeFilter(const std::string& pattern);

// Guesses why a filter matches nothing. Returns a clause that starts with "; ", or an empty string.
// `names` are parts of rows' names, such as stems.
std::string adviceOnFilter(const std::string& pattern, const std::vector<std::string>& names);

}  // namespace nvfuser_bench
