#pragma once

#include <sstream>
#include <string>

namespace nvfuser_bench {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts), ...);
  return text.str();
}

template <class Range, class Spell>
std::string join(const Range& items, const std::string& separator, Spell spell) {
  std::ostringstream text;
  bool first = true;
  for (const auto& item : items) {
    text << (first ? "" : separator) << spell(item);
    first = false;
  }
  return text.str();
}

template <class Range>
std::string join(const Range& items, const std::string& separator) {
  return join(items, separator, [](const auto& item) { return item; });
}

// Formats a number with that many digits after the point.
inline std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text.precision(decimals);
  text << std::fixed << value;
  return text.str();
}

}  // namespace nvfuser_bench
