#include "base/json.h"

#include <array>
#include <iomanip>

#include "base/errors.h"

namespace nvfuser_bench {

namespace {

constexpr std::array<std::string_view, 4> kNonFinite{"NaN", "-NaN", "Infinity", "-Infinity"};
// The library copies and writes values recursively, so unlimited nesting would overflow the stack.
constexpr int kMaxDepth = 100;

// The leading null character keeps the placeholder apart from any real text.
std::string placeholderFor(std::string_view word) { return concat(R"("\u0000)", word, '"'); }

std::string replaceAll(const std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  size_t start = 0;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, start)) {
    result.append(text, start, at - start).append(to);
    start = at + from.size();
  }
  return result.append(text, start);
}

// A path or an exception's message may hold any bytes. Invalid UTF-8 becomes U+FFFD.
std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string dumpWithBareWords(const Json& value, int indent) {
  std::string text = dump(value, indent);
  if (text.find(R"("\u0000)") != std::string::npos) {
    for (const std::string_view word : kNonFinite) {
      text = replaceAll(text, placeholderFor(word), word);
    }
  }
  return text;
}

// Quotes the bare words of kNonFinite, and escapes the control characters in strings.
std::string standardised(std::string_view text) {
  std::string result;
  bool inString = false;
  int depth = 0;
  while (!text.empty()) {
    const char c = text[0];
    size_t taken = inString && c == '\\' ? 2 : 1;
    const auto word = std::ranges::find_if(
        kNonFinite, [&](auto each) { return !inString && text.starts_with(each); });
    if (word != kNonFinite.end()) {
      result += placeholderFor(*word);
      taken = word->size();
    } else if (inString && static_cast<unsigned char>(c) < ' ') {
      result += concat("\\u", std::hex, std::setfill('0'), std::setw(4), int{c});
    } else {
      result += text.substr(0, taken);
    }
    inString ^= c == '"';
    depth += inString ? 0 : c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (depth > kMaxDepth) {
      refuse("its JSON is nested more than ", kMaxDepth, " levels deep");
    }
    text.remove_prefix(std::min(taken, text.size()));
  }
  return result;
}

}  // namespace

std::string validUtf8(std::string_view text) { return Json::parse(dump(text, -1)); }

Json parseJson(std::string_view text) {
  const std::string standard = standardised(validUtf8(text));
  try {
    return Json::parse(standard);
  } catch (const Json::exception& error) {
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    if (syntax != nullptr && syntax->byte > standard.size()) {
      refuse("its JSON is cut short");
    }
    const std::string_view message = error.what();  // It starts with an id in brackets.
    refuse("expected JSON: ", message.substr(message.find("] ") + 2, 200));
  }
}

// The library's compact form has no space after commas and colons, so this joins up its lines.
std::string jsonLine(const Json& value) {
  return replaceAll(replaceAll(dumpWithBareWords(value, 0), ",\n", ", "), "\n", "");
}

std::string jsonLines(const Json& value, int margin) {
  return replaceAll(dumpWithBareWords(value, 2), "\n", '\n' + std::string(margin, ' '));
}

}  // namespace nvfuser_bench
