#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench {

// Returns the names that contain `word` or a slight misspelling of it, ignoring case. The nearest
// comes first, and of equally near ones the shortest.
std::vector<std::string> namesLike(const std::string& word, std::vector<std::string> names);

}  // namespace nvfuser_bench
