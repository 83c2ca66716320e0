#include "fusions/compiler/tuner.h"

#include <algorithm>
#include <cmath>

#include "fusions/compiler/codegen/kernel_cache.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int kRounds = 7;
constexpr double kMargin = 0.03;

}  // namespace

size_t Tuner::choose(const std::string& key, size_t count,
                     const std::function<Call(size_t)>& prepare) const {
  const auto race = [&] {
    std::vector<Call> calls(count);
    for (size_t way = 0; way < count; ++way) {
      calls[way] = prepare(way);
    }
    // In turn and by their best times, so that a stall of the machine decides nothing.
    std::vector<double> best(count, INFINITY);
    for (size_t turn = 0; turn < kRounds * count; ++turn) {
      best[turn % count] = std::min(best[turn % count], seconds(calls[turn % count]));
    }
    best[0] *= 1 - kMargin;
    return std::to_string(std::ranges::min_element(best) - best.begin());
  };
  return count == 1 ? 0 : std::stoul(cache.fetchContent("winner " + conditions + key, race));
}

}  // namespace nvfuser_bench::compiler
