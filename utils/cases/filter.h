#pragma once

#include <functional>
#include <string>

namespace nvfuser_bench {

using Filter = std::function<bool(const std::string& name)>;

// Reads the pattern as Google Benchmark does.
Filter makeFilter(const std::string& pattern);

}  // namespace nvfuser_bench
