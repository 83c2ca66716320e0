#include "fusions/compiler/cpu/description.h"

#include <filesystem>

#include "base/algorithms.h"
#include "base/files.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

// Reads the cache sizes from sysfs. On AMD, sysconf would add up the last-level caches of all dies.
CpuDescription describeThisCpu(int threads) {
  CpuDescription cpu{threads, kMiB, 32 * kMiB};  // in case Linux lists no caches
  const std::string features = readFile("/proc/cpuinfo");
  const auto has = [&](const char* flag) { return features.find(flag) != std::string::npos; };
  cpu.multipliesBFloat16 = has("bf16");
  cpu.multipliesHalf = has("avx512_fp16") || has("amx_fp16");
  cpu.isFromAmd = has("sse4a");
  cpu.multipliesBFloat16Pairs = has("avx512_bf16") && cpu.isFromAmd;
  for (int index = 0;; ++index) {
    const std::filesystem::path cache = concat("/sys/devices/system/cpu/cpu0/cache/index", index);
    if (!std::filesystem::exists(cache / "size")) {
      return cpu;
    }
    const int level = std::stoi(readFile(cache / "level"));
    const int64_t bytes = std::stoll(readFile(cache / "size")) * kKiB;
    if (level == 2) {
      cpu.coreCacheBytes = bytes;
    }
    if (level >= 2) {
      cpu.sharedCacheBytes = bytes;
    }
  }
}

}  // namespace nvfuser_bench::compiler
