#include "fusions/compiler/codegen/anonymous_source.h"

#include <map>
#include <string_view>

#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kWordCharacters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

// Every generated name has both an underscore and a digit, and no name of the runtime headers that
// a kernel spells has both.
bool isGenerated(const std::string& word) {
  return word.find('_') != std::string::npos && word.find_first_of(kDigits) != std::string::npos;
}

}  // namespace

std::string anonymousSource(const std::string& source, const std::string& name) {
  std::map<std::string, std::string> renamed{{name, kAnonymousEntry}};
  std::string text;
  // Skips the comment at the top, because it names the axes.
  for (size_t at = source.find("#include"); at < source.size();) {
    const std::string word = source.substr(at, source.find_first_not_of(kWordCharacters, at) - at);
    if (word.empty()) {
      text += source[at++];
      continue;
    }
    if (isGenerated(word)) {
      renamed.emplace(word, concat("v_", renamed.size()));
    }
    text += renamed.contains(word) ? renamed[word] : word;
    at += word.size();
  }
  return text;
}

}  // namespace nvfuser_bench::compiler
