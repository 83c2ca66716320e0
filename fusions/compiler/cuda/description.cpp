#include "fusions/compiler/cuda/description.h"

#include "base/errors.h"

namespace nvfuser_bench::compiler {

GpuDescription describeArchitecture(const std::string& name) {
  // T4, A100, A10, L40S, H100 SXM, B200 and RTX 5090, with nine tenths of their nominal bandwidth.
  static const std::vector<GpuDescription> kCards{
      {75, 40, 64 << 10, 1024, {}, 4 << 20, 1.59e9, 0.29e12},
      {80, 108, 164 << 10, 2048, {}, 40 << 20, 1.41e9, 1.8e12},
      {86, 72, 100 << 10, 1536, {}, 6 << 20, 1.695e9, 0.54e12},
      {89, 142, 100 << 10, 1536, {}, 96 << 20, 2.52e9, 0.78e12},
      {90, 132, 228 << 10, 2048, {132, 120, 120, 112}, 50 << 20, 1.755e9, 3.0e12},
      {100, 148, 228 << 10, 2048, {148, 132, 120, 112}, 126 << 20, 1.965e9, 7.2e12},
      {120, 170, 100 << 10, 1536, {170, 156, 136}, 96 << 20, 2.41e9, 1.6e12}};
  const auto nameOf = [](const GpuDescription& gpu) { return concat("sm_", gpu.architecture); };
  for (const GpuDescription& gpu : kCards) {
    if (nameOf(gpu) == name) {
      return gpu;
    }
  }
  refuse("unknown target '", name, "'; the targets are ", join(kCards, ", ", nameOf));
}

}  // namespace nvfuser_bench::compiler
