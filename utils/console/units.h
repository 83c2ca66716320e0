// Formats figures for people, with three significant digits.
#pragma once

#include <string>

#include "utils/results/ledger.h"

namespace nvfuser_bench {

// For example "0.512", "51.2" or "5120". A number is never written with an exponent.
std::string spellNumber(double value);

// For example "178 us". `unit` is ns, us, ms or s, or empty for the one that suits the time.
std::string spellTime(double seconds, const std::string& unit = "");

// For example "4.00 MiB".
std::string spellSize(int64_t bytes);

std::string spellRatio(double ratio);               // "1.54x"
std::string spellInterval(const Speedup& speedup);  // "1.50-1.58", or "-" if it has none

// For example "1 case" or "2 cases".
std::string counted(size_t count, const std::string& noun);

}  // namespace nvfuser_bench
