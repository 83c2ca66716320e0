// Checks that the registered rows compile for real GPUs, within their limits and without spills. To
// save time each target compiles a different ninth of the kernels, unless
// NVFUSER_BENCH_EVERY_KERNEL is set.
#include "fusions/compiler/cuda/nvrtc.h"
#include "base/hash.h"

#include <gtest/gtest.h>

#include <set>

#include "base/algorithms.h"
#include "base/process.h"
#include "fusions/compiler/codegen/anonymous_source.h"
#include "utils/cases/selection.h"
#include "utils/devices/kernel_sources.h"
#include "utils/report/kernel_dump.h"

namespace nvfuser_bench::compiler {
namespace {

const std::vector<std::string> kTargets{"sm_80", "sm_90", "sm_100"};

class Nvrtc : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!hasNvrtc()) {
      GTEST_SKIP() << "this build has no NVRTC";
    }
  }

  Cubin compile(const std::string& source) const {
    return compileCuda(source, gpu.architecture, KernelCache::standard());
  }

  GpuDescription gpu = describeArchitecture(GetParam());
};

TEST_P(Nvrtc, EveryRowFitsTheDevice) {
  const std::vector<Definition> definitions = Registry::global().resolve();
  const bool everyKernel = !environment("NVFUSER_BENCH_EVERY_KERNEL").empty();
  const size_t turn = indexOf(kTargets, GetParam());
  std::set<std::string> compiled;
  for (const Case& selected : selectCases(definitions, {}, /*onCuda=*/true)) {
    SCOPED_TRACE(selected.name());
    for (const KernelPlan& kernel : planCase(selected, gpu).generatedKernels()) {
      for (const Launch& launch : kernel.schedule.launches) {
        EXPECT_LE(launch.blocks, kMaxBlocks);
      }
      const int threads = kernel.schedule.block.threads;
      const std::string source = anonymousSource(kernel.source, kernel.name);
      const bool isOurs = everyKernel || stableHash(source) % (3 * kTargets.size()) == turn;
      if (!isOurs || !compiled.insert(source).second) {
        continue;
      }
      const Cubin cubin = compile(source);
      EXPECT_EQ(cubin.localBytes, 0);
      EXPECT_GT(cubin.registers, 0);
      EXPECT_LE(threads, kMaxThreadsPerBlock);
      EXPECT_LE(threads * cubin.registers, kRegistersPerBlock);
      EXPECT_LE(kernel.schedule.block.sharedBytes, gpu.sharedBytes - kReservedSharedBytes);
    }
  }
}

TEST_P(Nvrtc, TheGradientOfMaskedAttentionDoesNotSpill) {
  const std::vector<Definition> definitions = Registry::global().resolve();
  const Options options =
      parseOptions({"--mask", "--no_bias", "--benchmark_filter=MHA_Self.*_BWD_fp16/8/"},
                   Registry::global().options());
  const Case selected = selectCases(definitions, options, /*onCuda=*/true).at(0);
  for (const KernelPlan& kernel : planCase(selected, gpu).generatedKernels()) {
    EXPECT_EQ(compile(anonymousSource(kernel.source, kernel.name)).localBytes, 0);
  }
}

TEST_P(Nvrtc, CompilesTheHarnessKernels) { EXPECT_EQ(compile(kGpuHarness->text).localBytes, 0); }

TEST_P(Nvrtc, LineInformationNamesFilesThatExist) {
  const TemporaryDirectory folder;
  const std::vector<Definition> definitions = Registry::global().resolve();
  const Options options = parseOptions({"--benchmark_filter=BiasGelu_fp16"});
  const Case selected = selectCases(definitions, options, /*onCuda=*/true).at(0);
  const std::string source = planCase(selected, gpu).kernels.at(0).source;
  const Cubin cubin = compileCudaWithLines(source, gpu.architecture, folder.path());
  const auto headers = folder.path() / "fusions/compiler/cuda/runtime";
  EXPECT_NE(cubin.image.find(headers.string()), std::string::npos);
  EXPECT_TRUE(std::filesystem::exists(headers / "run.cuh"));
}

TEST_P(Nvrtc, ReportsAnArrayThatLeavesTheRegisters) {
  const Cubin cubin = compile(R"(extern "C" __global__ void kernel(int* data) {
    int local[100];
    for (int i = 0; i < 100; ++i) local[data[i]] = i;
    data[0] = local[data[0]];
  })");
  EXPECT_GE(cubin.localBytes, 400);
}

INSTANTIATE_TEST_SUITE_P(Targets, Nvrtc, testing::ValuesIn(kTargets),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace nvfuser_bench::compiler
