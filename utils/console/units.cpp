#include "utils/console/units.h"

#include <cmath>

#include "base/text.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

namespace {

// The limits lie just below the powers of ten, since 9.996 rounds to 10.0.
int decimalsFor(double value, int most) {
  return std::min(most, value < 0.9995 ? 3 : value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

std::string ratioDigits(double ratio) { return fixed(ratio, decimalsFor(ratio, 2)); }

}  // namespace

std::string spellNumber(double value) {
  const int leadingZeros = value > 0 && value < 0.1 ? static_cast<int>(-std::log10(value)) : 0;
  return fixed(value, decimalsFor(value, 3) + leadingZeros);
}

std::string spellTime(double seconds, const std::string& unit) {
  if (seconds == 0) {
    return "0";
  }
  double amount = seconds * 1e9;
  for (const char* name : {"ns", "us", "ms"}) {
    if (unit.empty() ? amount < 999.5 : unit == name) {
      return concat(spellNumber(amount), ' ', name);
    }
    amount /= 1000;
  }
  return spellNumber(amount) + " s";
}

std::string spellSize(int64_t bytes) {
  const auto [amount, unit] = inBinaryUnit(bytes);
  return concat(fixed(amount, decimalsFor(amount, bytes < 1024 ? 0 : 2)), ' ', unit);
}

std::string spellRatio(double ratio) { return ratioDigits(ratio) + 'x'; }

std::string spellInterval(const Speedup& speedup) {
  const bool isKnown = speedup.low > 0 && speedup.low < speedup.high && std::isfinite(speedup.high);
  return isKnown ? concat(ratioDigits(speedup.low), '-', ratioDigits(speedup.high)) : "-";
}

std::string counted(size_t count, const std::string& noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace nvfuser_bench
