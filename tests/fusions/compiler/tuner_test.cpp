#include "fusions/compiler/pipeline/tuner.h"

#include <gmock/gmock.h>

#include <map>

#include "fusions/compiler/codegen/kernel_cache.h"
#include "tests/support/graphs.h"

namespace nvfuser_bench::compiler {
namespace {

// Tunes two kernels on a machine where each plan's time is given.
class Autotuning : public testing::Test {
 protected:
  using Times = std::map<std::vector<size_t>, double>;  // by choices; all others take 1

  Plan tune(const Times& times, const std::string& conditions = "cold") {
    double last = 0;
    const auto seconds = [&](const Tuner::Call& call) {
      call();
      return ++samples % 23 == 0 ? 100 : last;  // the machine stalls now and then
    };
    const auto callOf = [&](const Plan& each) -> Tuner::Call {
      const auto found = times.find(each.selection().choices);
      const double time = found == times.end() ? 1 : found->second;
      return time == kSpills ? Tuner::Call() : [&last, time] { last = time; };
    };
    return Tuner(seconds, conditions, cache)
        .tune({programs, inputs, describeArchitecture("sm_90")},
              [&](const std::vector<Plan>& plans) { return mapped(plans, callOf); });
  }

  static constexpr double kSpills = 0;

  Programs programs = lower(graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"row", "column"});
    fusion.output("y", max(x - max(x, {"column"}), {"row"}));
  }));
  std::vector<Layout> inputs{denseLayout({8192, 8192}, {0, 1})};
  TemporaryDirectory folder;
  KernelCache cache{folder.path()};
  int samples = 0;
};

TEST_F(Autotuning, TheRulesStayUnlessAnotherChoiceIsClearlyFaster) {
  const Plan close = tune({{{1, 0}, 0.99}, {{2, 0}, kSpills}});
  EXPECT_THAT(close.selection().choices, testing::ElementsAre(0, 0));
  EXPECT_EQ(close.tuning->gain, 1);
  EXPECT_EQ(close.tuning->bestChoice, "");
}

TEST_F(Autotuning, JoinsEachKernelsWinnerAndReportsTheGain) {
  const Plan best = tune({{{1, 0}, 0.9}, {{2, 0}, 0.8}, {{2, 1}, 0.5}});
  EXPECT_THAT(best.selection().choices, testing::ElementsAre(2, 1));
  EXPECT_EQ(best.tuning->gain, 2);
  const auto named = [&](size_t first, size_t second) {
    return best.kernels[0].decision.candidates[first] + " + " +
           best.kernels[1].decision.candidates[second];
  };
  EXPECT_EQ(best.tuning->rulesChoice, named(0, 0));
  EXPECT_EQ(best.tuning->bestChoice, named(2, 1));
}

TEST_F(Autotuning, AWinnerIsKeptForTheSameConditions) {
  tune({{{1, 0}, 0.5}});
  samples = 0;
  const Plan cached = tune({});
  EXPECT_THAT(cached.selection().choices, testing::ElementsAre(1, 0));
  EXPECT_EQ(cached.tuning->gain, 2);
  EXPECT_EQ(samples, 0);
  EXPECT_EQ(tune({}, "warm").tuning->gain, 1);
}

}  // namespace
}  // namespace nvfuser_bench::compiler
