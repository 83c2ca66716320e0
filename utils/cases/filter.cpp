#include "utils/cases/filter.h"

#include <regex>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/spelling.h"

namespace nvfuser_bench {

namespace {

// For a pattern with a shell's wildcards or a list with commas, gives the regular expression that
// it probably stands for.
std::string adviceOnSyntax(const std::string& pattern) {
  std::string meant = std::regex_replace(pattern, std::regex(R"((^|[\w/-])\*+)"), "$1.*");
  meant = std::regex_replace(meant, std::regex(R"((^|[\w/-])\?)"), "$1.");
  meant = std::regex_replace(meant, std::regex(", ?([A-Za-z_])"), "|$1");
  return meant == pattern ? ""
                          : concat("; a filter is a regular expression, so write '", meant, "'");
}

}  // namespace

Filter makeFilter(const std::string& pattern) {
  const bool excludes = pattern.starts_with('-');
  const bool all = pattern.empty() || pattern == "all";
  try {
    const std::regex regex(all ? "." : pattern.substr(excludes ? 1 : 0), std::regex::extended);
    return [=](const std::string& name) { return std::regex_search(name, regex) != excludes; };
  } catch (const std::regex_error& error) {
    const std::string advice = adviceOnSyntax(pattern);
    refuse("--benchmark_filter=", pattern, " is no regular expression",
           advice.empty() ? concat(": ", error.what()) : advice);
  }
}

std::string adviceOnFilter(const std::string& pattern, const std::vector<std::string>& names) {
  const std::regex words("[A-Za-z][A-Za-z0-9_]{2,}");
  for (std::sregex_iterator match(pattern.begin(), pattern.end(), words), end; match != end;
       ++match) {
    const std::string word = match->str();
    const auto hasWord = [&](const std::string& name) {
      return name.find(word) != std::string::npos;
    };
    if (const auto near = namesLike(word, names); !near.empty() && !anyOf(near, hasWord)) {
      return concat("; did you mean ", near[0], '?');
    }
  }
  return adviceOnSyntax(pattern);
}

}  // namespace nvfuser_bench
