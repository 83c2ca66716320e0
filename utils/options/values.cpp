#include "utils/options/values.h"

#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <map>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench {

namespace {

// Parses a finite, non-negative number with a unit, and returns it times the unit's factor.
double parseQuantity(const std::string& text, const std::map<std::string, double>& units,
                     const char* expected) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(rest);
  if (error != std::errc() || !std::isfinite(number) || number < 0 || unit == units.end()) {
    refuse("expected ", expected, ", not '", text, "'");
  }
  return number * unit->second;
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == separator) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

int64_t parseInteger(const std::string& text, int64_t least, int64_t most) {
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *rest != '\0' || number < least || number > most) {
    refuse("expected a whole number from ", least, " to ", most, ", not '", text, "'");
  }
  return number;
}

bool parseBool(const std::string& text) {
  std::string word = text;
  std::transform(word.begin(), word.end(), word.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  if (contains(split("false,f,no,n,off,0", ','), word)) {
    return false;
  }
  if (!contains(split("true,t,yes,y,on,1", ','), word)) {
    refuse("expected true or false, not '", text, "'");
  }
  return true;
}

double parseSeconds(const std::string& text) {
  return parseQuantity(text, {{"", 1}, {"s", 1}}, "seconds, such as 0.5s");
}

int64_t parseBytes(const std::string& text) {
  static const std::map<std::string, double> kUnits{
      {"", 1},      {"B", 1},        {"kB", 1e3},     {"KB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
      {"TB", 1e12}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
  };
  return std::llround(std::min(parseQuantity(text, kUnits, "a size, such as 2GiB"), 0x1p62));
}

std::vector<int64_t> parseSizes(const std::string& text, char separator) {
  std::vector<int64_t> sizes;
  for (const std::string& part : split(text, separator)) {
    sizes.push_back(parseInteger(part, 1, compiler::kMaxElements));
  }
  return sizes;
}

std::string parseChoice(const std::string& text, const std::vector<std::string>& choices) {
  if (!contains(choices, text)) {
    refuse("expected one of ", join(choices, ", "), ", not '", text, "'");
  }
  return text;
}

SizeInUnit inBinaryUnit(int64_t bytes) {
  static constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  // A larger amount would be rounded to 1024.
  for (; amount >= 1023.5; ++unit) {
    amount /= 1024;
  }
  return {amount, kUnits.at(unit)};
}

std::string spellBytes(int64_t bytes) {
  const auto [amount, unit] = inBinaryUnit(bytes);
  return concat(std::setprecision(4), amount, ' ', unit);
}

}  // namespace nvfuser_bench
