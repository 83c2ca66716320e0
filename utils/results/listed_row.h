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
  int64_t index;       // in the selection, before it is split into shards
  std::string family;  // such as BatchNorm_fp32
  std::vector<std::string> axes;
  std::optional<benchmark::TimeUnit> unit{};
};

}  // namespace nvfuser_bench
