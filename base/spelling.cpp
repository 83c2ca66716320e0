#include "base/spelling.h"

#include <algorithm>
#include <utility>

namespace nvfuser_bench {

namespace {

// Returns the edit distance from `target` to the nearest substring of `name`, ignoring case.
size_t editsToFind(const std::string& target, const std::string& name) {
  std::vector<size_t> edits(name.size() + 1, 0);
  for (const unsigned char wanted : target) {
    size_t diagonal = edits[0]++;
    for (size_t i = 1; i < edits.size(); ++i) {
      const bool differs =
          std::tolower(wanted) != std::tolower(static_cast<unsigned char>(name[i - 1]));
      diagonal = std::exchange(
          edits[i], std::min({edits[i] + 1, edits[i - 1] + 1, diagonal + (differs ? 1 : 0)}));
    }
  }
  return std::ranges::min(edits);
}

}  // namespace

std::vector<std::string> namesLike(const std::string& word, std::vector<std::string> names) {
  std::erase_if(names, [&](const auto& name) { return 3 * editsToFind(word, name) > word.size(); });
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    return std::pair(editsToFind(word, name), name.size());
  });
  return names;
}

}  // namespace nvfuser_bench
