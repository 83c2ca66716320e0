// Parsers for the values of flags. Each throws Error, saying what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nvfuser_bench {

// Keeps empty parts, so that "8xx2" is refused rather than read as "8x2".
std::vector<std::string> split(const std::string& text, char separator);

int64_t parseInteger(const std::string& text, int64_t least, int64_t most);
bool parseBool(const std::string& text);
double parseSeconds(const std::string& text);  // "0.5" or "0.5s"
int64_t parseBytes(const std::string& text);   // "1000", "512MiB" or "1.5GB"
std::vector<int64_t> parseSizes(const std::string& text, char separator);
std::string parseChoice(const std::string& text, const std::vector<std::string>& choices);

// A size in the largest binary unit of which it is about one or more.
struct SizeInUnit {
  double amount;
  const char* unit;
};
SizeInUnit inBinaryUnit(int64_t bytes);

// Formats a size for people, such as "1.5 GiB".
std::string spellBytes(int64_t bytes);

}  // namespace nvfuser_bench
