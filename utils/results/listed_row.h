#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <string>
#include <vector>

namespace nvfuser_bench {

// Google Benchmark appends this to the name that a row is registered with.
constexpr std::string_view kManualTime = "/manual_time";

// What the reporters know of a row before it has run.
struct ListedRow {
  std::string name;
  int64_t index;       // The position in the selection, before sharding.
  std::string family;  // For example BatchNorm_fp32.
  std::vector<std::string> axes;
  std::optional<benchmark::TimeUnit> unit{};
};

}  // namespace nvfuser_bench
