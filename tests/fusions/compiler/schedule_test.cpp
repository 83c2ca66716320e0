#include <gmock/gmock.h>

#include <random>
#include <set>

#include "fusions/batch_norm.h"
#include "fusions/bias_gelu.h"
#include "fusions/compiler/cpu/tiled_scheduler.h"
#include "fusions/compiler/cuda/scheduler.h"
#include "fusions/compiler/pipeline/other_plans.h"
#include "fusions/layer_norm.h"
#include "tests/support/graphs.h"

namespace nvfuser_bench::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;

const CpuDescription kCpu{2, 1 << 20, 32 << 20};
const CpuDescription kAvx2Cpu{
    .threads = 2, .coreCacheBytes = 512 << 10, .sharedCacheBytes = 32 << 20, .vectorBytes = 32};
const GpuDescription kH100 = describeArchitecture("sm_90");

std::vector<Layout> batchNormLayouts(int64_t batch, int64_t channels, int64_t size,
                                     const std::vector<int>& order = {0, 1, 2, 3}) {
  std::vector<Layout> layouts(5, denseLayout({channels}, {0}));
  layouts[0] = denseLayout({batch, channels, size, size}, order);
  return layouts;
}

Programs batchNormPrograms() { return lower(graphOf(setupBatchNorm, DataType::Half)); }

KernelPlan planBatchNorm(int64_t batch, int64_t channels, int64_t size, const Target& target) {
  return plan(batchNormPrograms(), batchNormLayouts(batch, channels, size), target).kernels.at(0);
}

TEST(Schedule, FollowsTheShape) {
  EXPECT_EQ(planBatchNorm(256, 512, 7, kCpu).schedule.label, "columns, fold 49, held");
  EXPECT_EQ(planBatchNorm(256, 64, 56, kCpu).schedule.label, "channels, held");
  EXPECT_EQ(planBatchNorm(256, 1, 56, kCpu).schedule.label, "rows, split 2");
  EXPECT_THAT(planBatchNorm(256, 512, 7, kH100).schedule.label, HasSubstr("columns, fold 49"));
}

TEST(Schedule, LeavesAPlainProductToTheLibraryUnlessOurInstructionsAreBetter) {
  const auto takes = [](DataType dtype, CpuDescription cpu, bool isFromAmd, int64_t rows = 512) {
    cpu.isFromAmd = isFromAmd;
    return outrunsLibrary(dtype, rows, /*flops=*/1e9, cpu);
  };
  EXPECT_TRUE(takes(DataType::Float, kCpu, /*isFromAmd=*/true));
  EXPECT_FALSE(takes(DataType::Float, kCpu, /*isFromAmd=*/true, /*rows=*/1));
  EXPECT_FALSE(takes(DataType::Float, kCpu, /*isFromAmd=*/false));
  EXPECT_FALSE(takes(DataType::Float, kAvx2Cpu, /*isFromAmd=*/true));
  EXPECT_TRUE(takes(DataType::BFloat16, kAvx2Cpu, /*isFromAmd=*/true));
  EXPECT_FALSE(
      takes(DataType::BFloat16, {2, 1 << 20, 32 << 20, /*multipliesBFloat16=*/true}, false));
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

TEST(Schedule, FoldsOnlySmallerPlanesWithNarrowVectors) {
  EXPECT_EQ(planBatchNorm(256, 128, 20, kCpu).schedule.label, "columns, fold 400, held");
  const KernelPlan narrow = planBatchNorm(256, 128, 20, kAvx2Cpu);
  EXPECT_EQ(narrow.schedule.label, "channels, held");
  EXPECT_THAT(narrow.source, HasSubstr("kStreamsStores = 1"));
  EXPECT_EQ(planBatchNorm(256, 512, 14, kAvx2Cpu).schedule.label, "columns, fold 196, held");
}

TEST(Schedule, FoldsPlanesOfWholeCacheLinesOnlyIfTheyAreTiny) {
  for (const CpuDescription& cpu : {kCpu, kAvx2Cpu}) {
    EXPECT_EQ(planBatchNorm(256, 512, 8, cpu).schedule.label, "columns, fold 64, held");
    EXPECT_EQ(planBatchNorm(256, 512, 16, cpu).schedule.label, "channels, held");
  }
}

TEST(Schedule, NarrowsAFoldedBandToHoldALargeBatchOnlyWithWideVectors) {
  EXPECT_EQ(planBatchNorm(2048, 512, 14, kCpu).schedule.label, "columns, fold 196, held");
  EXPECT_EQ(planBatchNorm(2048, 512, 14, kAvx2Cpu).schedule.label, "columns, fold 196");
}

TEST(Schedule, CopiesABandWithNarrowVectorsOnlyIfItWouldCrowdTheCache) {
  EXPECT_THAT(planBatchNorm(256, 512, 14, kAvx2Cpu).source, HasSubstr("kHeldInPlace = 1"));
  EXPECT_THAT(planBatchNorm(256, 4096, 8, kAvx2Cpu).source, HasSubstr("kHeldInPlace = 0"));
}

TEST(Schedule, GivesEachSliceABlockToMergeManyPartials) {
  const Plan planned =
      plan(batchNormPrograms(), batchNormLayouts(256, 128, 28, {0, 2, 3, 1}), kH100);
  const Launch& merge = planned.kernels.at(0).schedule.launches.at(1);
  EXPECT_EQ(merge.tiling.onlyMerges, 1);
  EXPECT_EQ(merge.blocks, 128);
  EXPECT_EQ(merge.tiling.partials, 1568);
  EXPECT_EQ(merge.work.serialTrips, 2);  // 256 threads take four partials each in a trip
}

TEST(Schedule, RoundsRunEachTileOnceInEachStageAndReadItOnce) {
  const Programs programs = batchNormPrograms();
  const std::vector<Layout> layouts = batchNormLayouts(128, 67, 112);
  const Subject subject{programs, layouts, kH100};
  int found = 0;
  for (const Plan& other : otherChoices(subject, plan(programs, layouts, kH100), 0)) {
    if (!other.label().ends_with("in rounds")) {
      continue;
    }
    ++found;
    int64_t summed = 0;
    int64_t written = 0;
    int64_t bytes = 0;
    for (const Launch& launch : other.kernels[0].schedule.launches) {
      EXPECT_EQ(launch.tiling.firstTile, written);
      EXPECT_EQ(launch.tiling.tilesBehind, summed - written);
      EXPECT_LE(launch.work.bytes, 20 << 20);
      written = summed;
      summed += launch.tiling.tiles - launch.tiling.tilesBehind;
      bytes += launch.work.bytes;
    }
    EXPECT_EQ(written, 67);
    EXPECT_EQ(bytes, int64_t{4} * 128 * 67 * 112 * 112);
  }
  EXPECT_EQ(found, 2);
}

TEST(Schedule, ADivisorIsExactForEveryIndex) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto divisor =
        static_cast<int64_t>(random() >> (33 + trial % 31) | 1) + trial % 2 * (trial % 31 > 0);
    const auto [multiplier, shift] = divisorFor(divisor);
    ASSERT_LE(multiplier, UINT32_MAX);
    const int64_t multiple = INT32_MAX / divisor * divisor;
    for (const int64_t number :
         {int64_t{0}, divisor - 1, divisor, multiple - 1, multiple, int64_t{INT32_MAX}}) {
      ASSERT_EQ(number * multiplier >> shift, number / divisor) << number << " / " << divisor;
    }
  }
}

// An earlier launch of the same fusion may still be writing anything else.
TEST(Schedule, ReadsOnlyUnchangingInputsThroughTheReadOnlyPath) {
  const std::vector<Layout> layouts{denseLayout({512, 1024}, {0, 1}), denseLayout({1024}, {0})};
  EXPECT_THAT(plan(lower(graphOf(setupBiasGelu, DataType::Half)), layouts, kH100).kernels[0].source,
              HasSubstr("Reuse::ReadOnly"));
  const Programs programs = lower(graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"row", "column"});
    const Value state = fusion.input("state", DataType::Float, {"column"});
    const Value total = sum(x, {"row"});
    fusion.output("y", sum(x * total * state, {"column"}));
    update(state, total);
  }));
  const Plan rules = plan(programs, layouts, kH100);
  std::string sources;
  for (size_t kernel = 0; kernel < rules.kernels.size(); ++kernel) {
    sources += rules.kernels[kernel].source;
    for (const Plan& other : otherChoices({programs, layouts, kH100}, rules, kernel)) {
      sources += other.kernels[kernel].source;
    }
  }
  EXPECT_THAT(sources, HasSubstr("Reuse::Shared"));
  EXPECT_THAT(sources, Not(HasSubstr("Reuse::ReadOnly")));
}

TEST(Candidates, DifferFromEachOtherAndFitTheGpu) {
  const Programs programs = lower(graphOf(setupRmsNorm, DataType::Half));
  const std::vector<Layout> inputs{{{64, 131072}, {131072, 1}}, {{131072}, {1}}};
  const Plan rules = plan(programs, inputs, kH100);
  const std::vector<Plan> others = otherChoices({programs, inputs, kH100}, rules, 0);
  std::set<std::string> fingerprints{fingerprint(rules)};
  std::set<int> threads;
  for (const Plan& each : others) {
    const BlockShape& block = each.kernels[0].schedule.block;
    EXPECT_TRUE(fingerprints.insert(fingerprint(each)).second);
    EXPECT_LE(block.sharedBytes, kH100.sharedBytes - kReservedSharedBytes);
    EXPECT_LE(block.cluster, kH100.largestCluster());
    threads.insert(block.threads);
  }
  EXPECT_THAT(threads, testing::ElementsAre(128, 256, 512));
}

TEST(Candidates, TheDumpMarksTheChoiceAndSaysWhatWasDeclined) {
  EXPECT_THAT(describeDecisions(plan(batchNormPrograms(), batchNormLayouts(256, 64, 112), kH100)),
              testing::AllOf(HasSubstr("  * rows threads=256"), HasSubstr("    rows threads=512"),
                             HasSubstr("not held: a slice of 6422528 bytes")));
  EXPECT_THAT(describeDecisions(plan(batchNormPrograms(), batchNormLayouts(256, 1, 56), kCpu)),
              HasSubstr("not held: whole tiles would leave workers idle"));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
