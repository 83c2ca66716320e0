#include "utils/cases/shards.h"

#include <numeric>

#include "base/algorithms.h"
#include "base/hash.h"
#include "base/text.h"
#include "utils/cases/limits.h"

namespace nvfuser_bench {

namespace {

// Assigns the cases from the longest down, each to the shard with the least work so far.
std::vector<int> assignShards(const std::vector<double>& seconds, int count) {
  std::vector<size_t> order(seconds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return seconds[index]; });
  std::vector<double> loads(count);
  std::vector<int> shards(seconds.size());
  for (const size_t index : order) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += seconds[index];
    shards[index] = static_cast<int>(lightest - loads.begin());
  }
  return shards;
}

}  // namespace

// The constant is the sampling budget. The other terms are mostly the float64 check, which grows
// with the work.
double expectedSeconds(const Case& selected, bool onCuda) {
  const compiler::Cost cost = selected.cost();
  const auto bytes = static_cast<double>(cost.bytes());
  return onCuda ? 0.5 + bytes / 2e10 + cost.flops / 5e12 : 0.06 + bytes / 1e9 + cost.flops / 2e10;
}

Shard takeShard(const std::vector<Case>& cases, const Options& options, bool onCuda) {
  if (!options.shard) {
    return {cases, {}};
  }
  const auto [index, count] = *options.shard;
  const Limits limits(options, onCuda, /*freeBytes=*/INT64_MAX);
  const auto secondsOf = [&](const Case& selected) {
    const auto rows = static_cast<double>(selected.rows.size());
    const bool runs = selected.fault.empty() && !limits.reasonToLeaveOut(selected);
    return runs ? rows * expectedSeconds(selected, onCuda) : 0;
  };
  const std::vector<int> shards = assignShards(mapped(cases, secondsOf), count);
  std::vector<Case> ours;
  std::string plan;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (shards[i] == index) {
      ours.push_back(cases[i]);
    }
    plan += concat(shards[i], join(cases[i].rows, "", [](const Row& row) { return row.name; }));
  }
  return {ours, {{"shard", concat(index, '/', count)}, {"shard_plan", stableDigest(plan)}}};
}

}  // namespace nvfuser_bench
