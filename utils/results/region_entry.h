#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nvfuser_bench {

// One direction of one region of a captured model, as the results' `regions` list it.
struct RegionEntry {
  // Where the gain of a fused region comes from. Attention's has both causes.
  static constexpr const char* kFusion = "fusion";
  static constexpr const char* kAttention = "attention";
  static constexpr const char* kMatrixKernel = "matrix kernel";

  std::string row;  // The baseline's.
  std::string fusedRow;
  std::string workload;
  std::string region;
  std::vector<std::string> modules;
  int64_t calls;
  std::string kind;
  std::string reason;
  std::string gain;
};

}  // namespace nvfuser_bench
