#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <string>
#include <vector>

namespace nvfuser_bench {

// Google Benchmark appends this to the name that a row is registered with.
constexpr std::string_view kManualTime = "/manual_time";

constexpr const char* kFusedVariant = "Fused";

// What the reporters know of a row before it has run.
struct ListedRow {
  std::string name;
  int64_t index;       // The position in the selection, before sharding.
  std::string family;  // For example BatchNorm_fp32.
  std::vector<std::string> axes;
  std::optional<benchmark::TimeUnit> unit{};
  std::string stem{};  // The family without its type, for example BatchNorm.
  std::vector<int64_t> shape{};
  std::string variant{};  // A short name among the rows of its case, such as Fused, ATen or Eager.
  bool isBaseline = false;
  bool multipliesMatrices = false;  // Its rate is then given in flops, and otherwise in bytes.
  bool isPeer = false;

  // For example "LayerNorm_fp16", or "Mine_LayerNorm_fp16" for a user's variant.
  std::string title() const { return variant == kFusedVariant ? family : variant + '_' + family; }
};

}  // namespace nvfuser_bench
