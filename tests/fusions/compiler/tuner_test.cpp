#include "fusions/compiler/tuner.h"

#include <gtest/gtest.h>

#include <set>

#include "fusions/compiler/codegen/kernel_cache.h"
#include "fusions/compiler/passes/candidates.h"
#include "fusions/layer_norm.h"
#include "tests/support/graphs.h"

namespace nvfuser_bench::compiler {
namespace {

class Tuning : public testing::Test {
 protected:
  size_t choose(const std::string& key, const std::vector<double>& times,
                const std::string& conditions = "cold") {
    double last = 0;
    const auto seconds = [&](const Tuner::Call& call) {
      call();
      return ++samples % 5 == 0 ? 100 : last;  // the machine stalls now and then
    };
    return Tuner{seconds, conditions, cache}.choose(
        key, times.size(), [&](size_t way) { return [&, way] { last = times[way]; }; });
  }

  TemporaryDirectory folder;
  KernelCache cache{folder.path()};
  int samples = 0;
};

TEST_F(Tuning, TheRulesStayUnlessAnotherWayIsClearlyFaster) {
  EXPECT_EQ(choose("close", {1, 0.99, 2}), 0);
  EXPECT_EQ(choose("clear", {1, 0.9, 0.8}), 2);
}

TEST_F(Tuning, AWinnerIsKeptForTheSameConditions) {
  EXPECT_EQ(choose("key", {2, 1}), 1);
  samples = 0;
  EXPECT_EQ(choose("key", {1, 2}), 1);
  EXPECT_EQ(samples, 0);
  EXPECT_EQ(choose("key", {1, 2}, "warm"), 0);
}

TEST_F(Tuning, AGpusCandidatesDifferAndFitIt) {
  const GpuDescription gpu = describeArchitecture("sm_90");
  const Programs programs = lower(graphOf(setupRmsNorm, DataType::Half));
  const std::vector<Layout> inputs{{{64, 131072}, {131072, 1}}, {{131072}, {1}}};
  const std::vector<Plan> plans = candidatePlans(programs, inputs, gpu);
  EXPECT_EQ(fingerprint(plans[0]), fingerprint(plan(programs, inputs, gpu)));
  std::set<std::string> labels;
  for (const Plan& each : plans) {
    labels.insert(each.label());
    EXPECT_LE(each.kernels[0].schedule.block.sharedBytes, gpu.sharedBytes);
    EXPECT_LE(each.kernels[0].schedule.block.cluster, gpu.largestCluster());
  }
  EXPECT_GE(labels.size(), 2);
}

}  // namespace
}  // namespace nvfuser_bench::compiler
