#include "utils/results/json_parts.h"

#include <iomanip>

#include "base/errors.h"

namespace nvfuser_bench {

namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// What lies between the outer brackets, cut at their own commas and colons.
std::vector<std::string> partsOf(std::string_view text, char opening) {
  text = trimmed(text);
  if (!text.starts_with(opening)) {
    refuse("expected JSON that starts with ", opening);
  }
  std::vector<std::string> parts;
  int depth = 0;
  bool inString = false;
  for (size_t at = 0, start = 1; at < text.size(); ++at) {
    const char c = text[at];
    if (inString || c == '"') {
      at += c == '\\' ? 1 : 0;
      inString ^= c == '"';
      continue;
    }
    depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (depth == 0 || (depth == 1 && (c == ',' || c == ':'))) {
      if (const std::string_view part = trimmed(text.substr(start, at - start)); !part.empty()) {
        parts.emplace_back(part);
      }
      start = at + 1;
    }
    if (depth == 0) {
      return at + 1 == text.size() ? parts : throw Error("text follows its JSON");
    }
  }
  refuse("its JSON is cut short");
}

}  // namespace

std::vector<std::string> jsonElements(std::string_view array) { return partsOf(array, '['); }

std::map<std::string, std::string> jsonMembers(std::string_view object) {
  const std::vector<std::string> parts = partsOf(object, '{');
  if (parts.size() % 2 != 0) {
    refuse("a key of its JSON has no value");
  }
  std::map<std::string, std::string> members;
  for (size_t i = 0; i < parts.size(); i += 2) {
    members[jsonText(parts[i])] = parts[i + 1];
  }
  return members;
}

std::string jsonText(const std::string& string) {
  std::string text;
  std::istringstream(string) >> std::quoted(text);
  return text;
}

// Google Benchmark keeps its own quoting private, and it lets control characters through.
std::string jsonString(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      quoted += concat("\\u", std::hex, std::setfill('0'), std::setw(4), int{c});
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + '"';
}

}  // namespace nvfuser_bench
