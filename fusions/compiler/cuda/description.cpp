#include "fusions/compiler/cuda/description.h"

#include "fusions/compiler/support/errors.h"

namespace nvfuser_bench::compiler {

GpuDescription describeArchitecture(const std::string& name) {
  // T4, A100, A10, L40S, H100 SXM, B200, RTX 5090
  static const std::vector<GpuDescription> kCards{{75, 40, 64 << 10, 1024},
                                                  {80, 108, 164 << 10, 2048},
                                                  {86, 72, 100 << 10, 1536},
                                                  {89, 142, 100 << 10, 1536},
                                                  {90, 132, 228 << 10, 2048, {132, 120, 120, 112}},
                                                  {100, 148, 228 << 10, 2048, {148, 132, 120, 112}},
                                                  {120, 170, 100 << 10, 1536, {170, 156, 136}}};
  const auto nameOf = [](const GpuDescription& gpu) { return concat("sm_", gpu.architecture); };
  for (const GpuDescription& gpu : kCards) {
    if (nameOf(gpu) == name) {
      return gpu;
    }
  }
  refuse("unknown target '", name, "'; the targets are ", join(kCards, ", ", nameOf));
}

}  // namespace nvfuser_bench::compiler
