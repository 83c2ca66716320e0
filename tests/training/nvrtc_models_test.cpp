// The models' kernels at a GPU's default sizes compile without spills. Only --amp on sm_90 is
// taken, unless NVFUSER_BENCH_EVERY_KERNEL is set.
#include <gtest/gtest.h>

#include <set>

#include "fusions/compiler/codegen/anonymous_source.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "fusions/compiler/support/process.h"
#include "training/data.h"
#include "training/planning.h"

namespace nvfuser_bench::training {
namespace {

class NvrtcModels : public testing::TestWithParam<std::string> {
 protected:
  void expectKernelsFit(const Job& job) {
    for (const PlannedFusion& fusion : planJob(job, gpu_)) {
      for (const compiler::KernelPlan& kernel : fusion.plan.generatedKernels()) {
        const std::string source = compiler::anonymousSource(kernel.source, kernel.name);
        if (!compiled.insert(source).second) {
          continue;
        }
        SCOPED_TRACE(fusion.title + ": " + kernel.name);
        const compiler::Cubin cubin =
            compiler::compileCuda(source, gpu_.architecture, compiler::KernelCache::standard());
        const compiler::BlockShape& block = kernel.schedule.block;
        EXPECT_EQ(cubin.localBytes, 0);
        EXPECT_LE(block.threads * cubin.registers, compiler::kRegistersPerBlock);
        EXPECT_LE(block.sharedBytes, gpu_.sharedBytes - compiler::kReservedSharedBytes);
      }
    }
  }

  std::set<std::string> compiled;

 private:
  compiler::GpuDescription gpu_ = compiler::describeArchitecture(GetParam());
};

TEST_P(NvrtcModels, EveryModelFitsTheDevice) {
  const bool everyKernel = !environment("NVFUSER_BENCH_EVERY_KERNEL").empty();
  if (!compiler::hasNvrtc() || (!everyKernel && GetParam() != "sm_90")) {
    GTEST_SKIP() << "needs NVRTC, and NVFUSER_BENCH_EVERY_KERNEL=1 beyond sm_90";
  }
  std::vector<std::string> precisions{"--amp"};
  if (everyKernel) {
    precisions.insert(precisions.end(), {"--model_dtype=fp32", "--input_dtype=bf16",
                                         "--max_fp16_perf", "--model_dtype=bf16"});
  }
  for (const std::string& precision : precisions) {
    for (const ModelEntry& entry : catalogue()) {
      const Options options = parseOptions({"--model=" + entry.name, precision});
      Job job = selectJobs(options, /*onCuda=*/true).at(0);
      job.sizes.layers = 1;  // the layers share their kernels
      // The dynamic models have the same blocks, so the smallest stands for their lengths.
      const bool takesAllLengths =
          everyKernel && entry.isDynamic && entry.optimizer == OptimizerKind::None;
      for (const int64_t length : possibleLengths(job.sizes.seq, takesAllLengths)) {
        job.sizes.seq = length;
        expectKernelsFit(job);
      }
    }
  }
  EXPECT_TRUE(anyOf(compiled, [](const std::string& source) {
    return source.find("AttentionBackward") != std::string::npos;
  }));
}

INSTANTIATE_TEST_SUITE_P(Targets, NvrtcModels, testing::Values("sm_80", "sm_90", "sm_100"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace nvfuser_bench::training
