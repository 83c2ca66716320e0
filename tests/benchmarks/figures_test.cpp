// Checks that the most important kernels stay within limits on the figures that --target=sm_90
// prints.
#include "fusions/compiler/cuda/figures.h"

#include <gtest/gtest.h>

#include "utils/cases/selection.h"
#include "utils/report/kernel_dump.h"

namespace nvfuser_bench::compiler {
namespace {

class Figures : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!hasNvrtc() || !hasDisassembler()) {
      GTEST_SKIP() << "this build has no NVRTC or no nvdisasm";
    }
  }

  Cubin compile(const std::string& source) const {
    return compileCuda(source, gpu.architecture, KernelCache::standard());
  }

  // Visits the main kernel of each fused row that matches, and returns their number.
  size_t forRows(const std::string& filter, const auto& visit) const {
    const Options options = parseOptions({"--benchmark_filter=NvFuserScheduler_" + filter});
    const std::vector<Case> cases = selectCases(definitions, options, /*onCuda=*/true);
    for (const Case& selected : cases) {
      SCOPED_TRACE(selected.name());
      const Plan planned = planCase(selected, gpu);
      const KernelPlan& kernel = *std::ranges::max_element(
          planned.kernels, {},
          [](const KernelPlan& each) { return each.schedule.block.sharedBytes; });
      const Cubin cubin = compile(kernel.source);
      EXPECT_EQ(cubin.localBytes, 0);
      visit(kernel.schedule, figuresOf(kernel.schedule, cubin, gpu));
    }
    return cases.size();
  }

  GpuDescription gpu = describeArchitecture(GetParam());
  std::vector<Definition> definitions = Registry::global().resolve();
};

TEST_P(Figures, ResNetBatchNormIsBoundByMemory) {
  const auto check = [&](const Schedule& schedule, const KernelFigures& figures) {
    EXPECT_LE(figures.code->integerDivisions, 6);
    EXPECT_EQ(figures.code->narrowestBulkAccess, 16);
    EXPECT_GT(figures.issueShare, 0.1);
    EXPECT_LE(figures.issueShare, 0.7);
    EXPECT_GE(figures.trafficRatio, 1);
    EXPECT_LE(figures.trafficRatio, schedule.holdsSlice ? 1 : 1.8);
    for (size_t i = 0; i < schedule.launches.size(); ++i) {
      EXPECT_GE(figures.launches[i].residentBlocks, 2);
      if (schedule.launches[i].blocks < gpu.multiprocessors) {
        EXPECT_LE(figures.launches[i].serialTrips, 16);
      }
    }
  };
  EXPECT_EQ(forRows("ResNet_BatchNorm", check), 96);
}

TEST_P(Figures, LightKernelsLeaveRoomForThreeBlocks) {
  const auto check = [](const Schedule& /*schedule*/, const KernelFigures& figures) {
    EXPECT_GE(figures.launches[0].residentBlocks, 3);
  };
  EXPECT_EQ(forRows("(ResNet_BatchNorm(_BWD)?_fp16/256/(1024/14|2048/7)|"
                    "ResNet_BatchNorm_nhwc_BWD_fp16/256/128/28|BiasGelu_BWD_fp16/8192/4096|"
                    "Softmax_Inner_fp16/131072/512)/",
                    check),
            7);
}

TEST_P(Figures, TheOperatorsOfLanguageModelsMoveWholePacketsOnce) {
  const auto check = [](const Schedule& /*schedule*/, const KernelFigures& figures) {
    EXPECT_LE(figures.code->integerDivisions, 6);
    EXPECT_EQ(figures.code->narrowestBulkAccess, 16);
    EXPECT_LE(figures.issueShare, 0.7);
    EXPECT_LE(figures.trafficRatio, 1);
    EXPECT_GE(figures.launches[0].residentBlocks, 2);
  };
  EXPECT_EQ(forRows("((SwiGLU|GeGLU)(_BWD)?_bf16/8192/14336|AddRMSNorm_bf16/8192/4096|"
                    "RoPE(_BWD)?_bf16/2/8192|CrossEntropy_BWD_bf16/8192/32064|"
                    "Embedding_bf16/32768/32064|Transpose_bf16/1/8192)/",
                    check),
            10);
}

TEST_P(Figures, AttentionsLoopsAreShort) {
  const auto expectAtMost = [&](const std::string& row, const std::vector<int>& limits) {
    const auto check = [&](const Schedule& /*schedule*/, const KernelFigures& figures) {
      std::vector<int> lengths;
      for (const MachineCode::Loop& loop : figures.code->loops) {
        if (loop.multipliesMatrices) {
          lengths.push_back(loop.instructions);
        }
      }
      std::ranges::sort(lengths);
      ASSERT_EQ(lengths.size(), limits.size());
      for (size_t i = 0; i < limits.size(); ++i) {
        EXPECT_LE(lengths[i], limits[i]);
      }
    };
    EXPECT_EQ(forRows(row + "_fp16/8/16/2048/128/", check), 1);
  };
  expectAtMost("Attention", {1037});
  expectAtMost("Attention_BWD", {371, 621});
}

TEST_P(Figures, ADivisionAndANarrowAccessShow) {
  const MachineCode code = disassemble(compile(R"(
    extern "C" __global__ void kernel(short* data, int a, unsigned b) {
      data[int(threadIdx.x) / a] = data[blockIdx.x % b];
    })")
                                           .image);
  EXPECT_EQ(code.integerDivisions, 2);
  EXPECT_EQ(code.narrowestBulkAccess, 2);
}

INSTANTIATE_TEST_SUITE_P(Targets, Figures, testing::Values("sm_90"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace nvfuser_bench::compiler
