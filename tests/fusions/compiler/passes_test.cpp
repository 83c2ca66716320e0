#include <gmock/gmock.h>

#include "fusions/batch_norm.h"
#include "fusions/compiler/passes/pipeline.h"
#include "fusions/compiler/passes/simplify.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

using testing::HasSubstr;

const CpuDescription kCpu{2, 1 << 20, 32 << 20};
const GpuDescription kH100 = describeArchitecture("sm_90");

KernelPlan planBatchNorm(int64_t batch, int64_t channels, int64_t size, const Target& target) {
  std::vector<Layout> layouts(5, denseLayout({channels}, {0}));
  layouts[0] = denseLayout({batch, channels, size, size}, {0, 1, 2, 3});
  return plan(lower(graphOf(setupBatchNorm, DataType::Half)), layouts, target).kernels.at(0);
}

TEST(Simplify, MergesEqualNodesAndDropsUselessOnes) {
  const Graph graph = simplify(graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"i"});
    sqrt(x);
    fusion.output("y", sum(x, {"i"}) + sum(cast(x * 1, DataType::Float), {"i"}));
  }));
  EXPECT_EQ(graph.size(), 3);
}

TEST(Segment, BatchNormIsOneKernel) {
  const Program program = *lower(graphOf(setupBatchNorm, DataType::Half)).back();
  EXPECT_EQ(program.segments.size(), 1);
  EXPECT_EQ(program.buffers.size(), 6);
}

TEST(Segment, OnlyReducedValuesTravelBetweenKernels) {
  const Program program = *lower(graphOf([](Fusion& fusion) {
                             const Value x = fusion.input("x", DataType::Float, {"row", "column"});
                             const Value centred = x - sum(x, {"column"});
                             fusion.output("y", centred / sum(centred, {"row"}));
                           })).back();
  EXPECT_EQ(program.segments.size(), 2);
  ASSERT_EQ(program.buffers.size(), 3);
  EXPECT_EQ(program.buffers[2].axes, Axes{"row"});
}

TEST(Segment, RefusesAFusionWithoutResults) {
  EXPECT_REFUSAL("no output", lower(graphOf([](Fusion&) {})));
}

TEST(Schedule, FollowsTheShape) {
  EXPECT_EQ(planBatchNorm(256, 512, 7, kCpu).schedule.label, "columns, fold 49, held");
  EXPECT_EQ(planBatchNorm(256, 64, 56, kCpu).schedule.label, "channels, held");
  EXPECT_EQ(planBatchNorm(256, 1, 56, kCpu).schedule.label, "rows, split 2");
  EXPECT_THAT(planBatchNorm(256, 512, 7, kH100).schedule.label, HasSubstr("columns, fold 49"));
}

TEST(Schedule, SplitsFewChannelsUntilTheGpuIsFull) {
  for (const Launch& launch : planBatchNorm(64, 2, 256, kH100).schedule.launches) {
    EXPECT_GE(launch.blocks, kH100.multiprocessors);
  }
}

TEST(Schedule, IndexesWithSixtyFourBitsOnlyPastTwoToThe31) {
  EXPECT_THAT(planBatchNorm(256, 64, 256, kH100).source, HasSubstr("kWideIndex = 0"));
  EXPECT_THAT(planBatchNorm(513, 64, 256, kH100).source, HasSubstr("kWideIndex = 1"));
}

TEST(Source, DependsOnSizesOnlyThroughWhatAThreadHolds) {
  for (const Target& target : {Target(kCpu), Target(kH100)}) {
    EXPECT_EQ(planBatchNorm(256, 64, 56, target).source,
              planBatchNorm(254, 128, 56, target).source);
    EXPECT_EQ(planBatchNorm(256, 64, 112, target).source,
              planBatchNorm(128, 128, 160, target).source);
  }
}

}  // namespace
}  // namespace nvfuser_bench::compiler
