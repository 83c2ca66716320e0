#pragma once

#include <functional>
#include <string>

namespace nvfuser_bench {

using Filter = std::function<bool(const std::string& name)>;

// Reads --benchmark_filter as Google Benchmark does: a POSIX regular expression, which a leading
// '-' negates.
Filter makeFilter(const std::string& pattern);

}  // namespace nvfuser_bench
