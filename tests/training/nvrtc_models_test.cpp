// Checks that the models' kernels compile without spills at a GPU's default sizes. Only BERT with
// --amp is compiled, for sm_90, unless NVFUSER_BENCH_EVERY_KERNEL is set.
#include <gtest/gtest.h>

#include <set>

#include "base/process.h"
#include "fusions/compiler/codegen/anonymous_source.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "training/jobs/planning.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {
namespace {

const std::vector<std::string> kPrecisionFlags{"--model_dtype=fp32", "--amp", "--input_dtype=bf16",
                                               "--max_fp16_perf", "--model_dtype=bf16"};

bool takesEveryKernel() { return !environment("NVFUSER_BENCH_EVERY_KERNEL").empty(); }

Job defaultGpuJob(const std::string& model, const std::string& precisionFlag) {
  Job job = selectJobs(parseOptions({"--model=" + model, precisionFlag}), /*onCuda=*/true).at(0);
  job.sizes.layers = 1;  // One layer is enough, since all share their kernels.
  return job;
}

class NvrtcModels : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!compiler::hasNvrtc()) {
      GTEST_SKIP() << "this build has no NVRTC";
    }
  }

  // Takes the kernels whose names contain `word`.
  void expectKernelsFit(const Job& job, const std::string& word = "") {
    int taken = 0;
    for (const PlannedFusion& fusion : planJob(job, gpu_)) {
      for (const compiler::KernelPlan& kernel : fusion.plan.generatedKernels()) {
        if (kernel.name.find(word) != std::string::npos) {
          SCOPED_TRACE(fusion.title + ": " + kernel.name);
          expectFits(kernel);
          ++taken;
        }
      }
    }
    EXPECT_GT(taken, 0) << job.family();
  }

 private:
  void expectFits(const compiler::KernelPlan& kernel) {
    const std::string source = compiler::anonymousSource(kernel.source, kernel.name);
    if (compiled_.insert(source).second) {
      const compiler::Cubin cubin =
          compiler::compileCuda(source, gpu_.architecture, compiler::KernelCache::standard());
      const compiler::BlockShape& block = kernel.schedule.block;
      EXPECT_EQ(cubin.localBytes, 0);
      EXPECT_LE(block.threads * cubin.registers, compiler::kRegistersPerBlock);
      EXPECT_LE(block.sharedBytes, gpu_.sharedBytes - compiler::kReservedSharedBytes);
    }
  }

  compiler::GpuDescription gpu_ = compiler::describeArchitecture(GetParam());
  std::set<std::string> compiled_;
};

TEST_P(NvrtcModels, FitTheDevice) {
  if (GetParam() != "sm_90") {
    GTEST_SKIP() << "for sm_90";
  }
  if (!takesEveryKernel()) {
    return expectKernelsFit(defaultGpuJob("bert_model", "--amp"));
  }
  for (const std::string& precision : kPrecisionFlags) {
    for (const ModelEntry& entry : catalogue()) {
      if (!entry.isDynamic) {
        expectKernelsFit(defaultGpuJob(entry.name, precision));
      }
    }
    // The dynamic models differ from the others only in their lengths, and all draw the same ones.
    Job job = defaultGpuJob("dynamic_bert_model_1_layer_no_opt", precision);
    for (const int64_t length : possibleLengths(job.sizes.seq, /*isDynamic=*/true)) {
      job.sizes.seq = length;
      expectKernelsFit(job);
    }
  }
}

TEST_P(NvrtcModels, MaskedAttentionFitsInWholeAndRaggedTiles) {
  if (!takesEveryKernel()) {
    GTEST_SKIP() << "set NVFUSER_BENCH_EVERY_KERNEL=1";
  }
  for (const char* precision : {"--model_dtype=fp16", "--model_dtype=bf16"}) {
    Job job = defaultGpuJob("xformer_multihead_attn", precision);
    for (const int64_t length : {128, 120, 99}) {
      job.sizes.seq = length;
      expectKernelsFit(job, "attention");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, NvrtcModels, testing::Values("sm_80", "sm_90", "sm_100"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace nvfuser_bench::training
