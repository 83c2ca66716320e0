#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace nvfuser_bench::compiler {

// All that scheduling knows of a GPU.
struct GpuDescription {
  int architecture;  // 90 for sm_90
  int multiprocessors;
  int sharedBytes = 64 * 1024;  // this and `threads` are for one multiprocessor
  int threads = 1024;
  // The multiprocessors that can be busy with clusters of 2, 4, 8 and 16 blocks. Some stay idle,
  // because a cluster must lie within one graphics processing cluster (GPC), and GPCs differ in
  // size.
  std::vector<int> clusterCoverage{};
  int cacheBytes = 0;  // L2
  // Known only for the typical cards, whose figures --target prints. No schedule depends on them.
  double cyclesPerSecond = 0;
  double bytesPerSecond = 0;  // that a copy can reach

  bool copiesToShared() const { return architecture >= 80; }
  bool overlapsLaunches() const { return architecture >= 90; }
  int largestCluster() const { return 1 << clusterCoverage.size(); }
  int coveredByClusters(int64_t cluster) const {
    return cluster == 1 ? multiprocessors
                        : clusterCoverage.at(std::countr_zero<uint64_t>(cluster) - 1);
  }
};

// The same on every GPU from sm_75 on.
constexpr int kMaxThreadsPerBlock = 1024;
constexpr int kRegistersPerBlock = 65536;
constexpr int kReservedSharedBytes = 1024;  // at most, for each block
constexpr int64_t kMaxBlocks = (int64_t{1} << 31) - 1;

// A typical card of an architecture such as "sm_90".
GpuDescription describeArchitecture(const std::string& name);

}  // namespace nvfuser_bench::compiler
