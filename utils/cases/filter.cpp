#include "utils/cases/filter.h"

#include <regex>

#include "base/errors.h"

namespace nvfuser_bench {

Filter makeFilter(const std::string& pattern) {
  const bool excludes = pattern.starts_with('-');
  const bool all = pattern.empty() || pattern == "all";
  try {
    const std::regex regex(all ? "." : pattern.substr(excludes ? 1 : 0), std::regex::extended);
    return [=](const std::string& name) { return std::regex_search(name, regex) != excludes; };
  } catch (const std::regex_error& error) {
    refuse("--benchmark_filter=", pattern, " is no regular expression: ", error.what());
  }
}

}  // namespace nvfuser_bench
