#include "utils/operation/integer_inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace nvfuser_bench {

namespace {

// Uses only the engine of <random>, because its distributions differ between standard libraries.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t below(uint64_t end) { return (static_cast<__uint128_t>(engine_()) * end) >> 64; }

  // Draws a rank with a density of 1 / x, which gives rank r the weight log(1 + 1 / r). Rejecting
  // some corrects that to 1 / r.
  int64_t zipfBelow(int64_t end) {
    const auto ranks = static_cast<double>(end);
    while (true) {
      const double rank = std::floor(std::pow(ranks + 1, fraction()));
      if (rank <= ranks && fraction() * rank * std::log1p(1 / rank) < std::numbers::ln2) {
        return static_cast<int64_t>(rank - 1);
      }
    }
  }

 private:
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  std::mt19937_64 engine_;
};

int64_t elementsOf(const Input& input) {
  return std::accumulate(input.sizes.begin(), input.sizes.end(), int64_t{1}, std::multiplies<>());
}

int64_t replacedCountOf(const Input& input) {
  return static_cast<int64_t>(input.replacedShare * static_cast<double>(elementsOf(input)));
}

}  // namespace

bool drawsIntegers(const Input& input) {
  return input.distribution != Input::Distribution::Normal &&
         input.distribution != Input::Distribution::Uniform;
}

std::vector<int64_t> extremesOf(const Input& input, std::optional<int64_t> except) {
  const int64_t count = elementsOf(input);
  const int64_t end = input.distribution == Input::Distribution::Permutation ? count : input.end;
  const int64_t least = input.low + (input.low == except ? 1 : 0);
  const int64_t most = end - 1;
  std::vector<int64_t> extremes;
  if (replacedCountOf(input) < count && least <= most) {
    extremes = {least, most == except ? most - 1 : most};
  }
  if (replacedCountOf(input) > 0 && input.replacement != except) {
    extremes.push_back(input.replacement);
  }
  return extremes;
}

std::vector<int64_t> integersOf(const Input& input, int64_t position, int draw) {
  Dice dice(static_cast<uint64_t>(position) << 32 | draw);
  std::vector<int64_t> values(elementsOf(input));
  if (input.distribution == Input::Distribution::Permutation) {
    std::iota(values.begin(), values.end(), 0);
    for (size_t i = 1; i < values.size(); ++i) {
      std::swap(values[i], values[dice.below(i + 1)]);
    }
  } else if (input.distribution == Input::Distribution::Zipf) {
    std::ranges::generate(values, [&] { return dice.zipfBelow(input.end); });
  } else {
    // Unsigned, since the range can hold more than 2^63 numbers.
    const auto low = static_cast<uint64_t>(input.low);
    std::ranges::generate(values,
                          [&] { return static_cast<int64_t>(low + dice.below(input.end - low)); });
  }
  // Selection sampling, which replaces exactly that many.
  for (size_t i = 0, left = replacedCountOf(input); left > 0; ++i) {
    if (dice.below(values.size() - i) < left) {
      values[i] = input.replacement;
      --left;
    }
  }
  return values;
}

}  // namespace nvfuser_bench
