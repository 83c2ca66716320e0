#include "utils/profile/profile.h"

#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "utils/profile/chrome_trace.h"

namespace nvfuser_bench {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;
using enum Event::Kind;

TEST(SelfTimes, OnACpuLeaveOutInnerOperatorsAndWhatLiesBetweenIterations) {
  const auto times = selfTimes({{Operator, "mm", 10, 60},
                                {Operator, "linear", 10, 80},
                                {Operator, "copy", 70, 5},
                                {Operator, "copy", 20, 7, /*thread=*/1},
                                {Range, "forward", 5, 90},
                                {Range, kIteration, 0, 100},
                                {Operator, "flush", 100, 50},
                                {Range, kIteration, 200, 100},
                                {Operator, "mm", 210, 40}},
                               /*onCuda=*/false);
  ASSERT_THAT(times, ElementsAre(Key("copy"), Key("linear"), Key("mm")));
  EXPECT_THAT(times.at("mm").seconds, ElementsAre(DoubleEq(60e-9), DoubleEq(40e-9)));
  EXPECT_THAT(times.at("linear").seconds, ElementsAre(DoubleEq(15e-9), 0));
  EXPECT_THAT(times.at("copy").seconds, ElementsAre(DoubleEq(12e-9), 0));
  EXPECT_EQ(times.at("copy").calls, 2);
}

const std::vector<Event> kGpuEvents{
    {Range, kIteration, 0, 100, 0, 1},           {Operator, "aten::linear", 5, 50, 0, 2},
    {Operator, "aten::mm", 10, 30, 0, 3},        {RuntimeCall, "launch", 12, 4, 0, 3, 71},
    {RuntimeCall, "launch", 20, 4, 0, 3, 72},    {Operator, "fused_y", 60, 10, 0, 4},
    {RuntimeCall, "launch", 62, 2, 0, 4, 73},    {Kernel, "gemm<\"a\">", 50, 200, 7, 3, 71},
    {Kernel, "gemm<\"a\">", 250, 100, 7, 3, 72}, {Kernel, "fused_y", 350, 100, 7, 4, 73},
    {RuntimeCall, "launch", 500, 2, 0, 5, 74},   {Kernel, "flushCache", 510, 900, 7, 5, 74}};

TEST(SelfTimes, OnAGpuFollowTheLaunchAndCountEachKernelOnceInTheShares) {
  const auto chosen = chooseOperators(selfTimes(kGpuEvents, /*onCuda=*/true), 400e-9, {});
  const auto figures = mapped(chosen, [](const OperatorTime& each) {
    return std::tuple(each.key, std::lround(each.time.seconds.at(0) * 1e9), each.time.calls,
                      std::lround(100 * each.share));
  });
  EXPECT_THAT(figures,
              ElementsAre(std::tuple("aten::mm", 300, 1, 75), std::tuple("gemm<\"a\">", 300, 2, 0),
                          std::tuple("fused_y", 100, 1, 25), std::tuple("launch", 10, 3, 0)));
}

TEST(SelfTimes, OnAGpuLeaveOutTheWaitOfAKernelThatStartedEarly) {
  const auto times = selfTimes({{Range, kIteration, 0, 1000},
                                {Kernel, "first", 100, 200, /*thread=*/7},
                                {Kernel, "early", 110, 240, 7},
                                {Kernel, "hidden", 120, 10, 7},
                                {Kernel, "last", 130, 250, 7},
                                {Kernel, "other stream", 150, 100, 8}},
                               /*onCuda=*/true);
  const auto nanoseconds = mapped(times, [](const auto& entry) {
    return std::pair(entry.first, std::lround(entry.second.seconds.at(0) * 1e9));
  });
  EXPECT_THAT(nanoseconds, ElementsAre(Pair("early", 50), Pair("first", 200), Pair("hidden", 0),
                                       Pair("last", 30), Pair("other stream", 100)));
}

TEST(ChromeTrace, JoinsKernelsToTheirLaunches) {
  EXPECT_THAT(chromeTrace(kGpuEvents),
              HasSubstr(R"("cat": "kernel", "name": "gemm<\"a\">", "pid": 0, "tid": 7, )"
                        R"("ts": 0.05, "dur": 0.2, "args": {"correlation": 71}})"));
}

TEST(Operators, AreSortedByP90AndCutUnlessTargeted) {
  std::map<std::string, SelfTime> times{{"rare", {{0, 0, 0, 0, 40}}}};
  for (const char name : std::string("abcdefghijkl")) {
    times[{name}].seconds.assign(5, name - 'a' + 1);
  }
  const auto keys = [&](const ProfileOptions& options) {
    return mapped(chooseOperators(times, 1, options), [](const auto& each) { return each.key; });
  };
  ProfileOptions options;
  EXPECT_THAT(keys(options), ElementsAre("rare", "l", "k", "j", "i", "h", "g", "f", "e", "d"));
  options.targets = mapped(times, [](const auto& entry) { return entry.first; });
  EXPECT_EQ(keys(options).size(), 13);
  options.targets = {"a", "c", "b"};
  options.limit = 2;
  EXPECT_THAT(keys(options), ElementsAre("c", "b"));
}

TEST(Operators, LinesKeepSmallFiguresAndSayWhatIsUnknown) {
  std::ostringstream out;
  printProfile("row", {{2.5e-6}, {{1'234'000, 2'000'000'000, 1}}, {{"aten::mm", {{1.5}}, 1}}}, out);
  EXPECT_EQ(out.str(),
            "\nrow | Malloc retries (P50/P90/P100): 1 / 1 / 1 | Runtime (P90): 0.002500 ms | Peak "
            "Memory alloc (P90): 0.001234 GB | Peak Memory reserved (P90): 2.000 GB\n"
            "operator_aten::mm | Malloc retries (P50/P90/P100): n/a / n/a / n/a | Runtime (P90): "
            "1500.000 ms | Peak Memory alloc (P90): n/a | Peak Memory reserved (P90): n/a\n");
}

TEST(Operators, NearMatchesAreSlipsAndLongerNames) {
  const std::vector<std::string> known{"aten::addmm", "aten::mm", "aten::sigmoid", "aten::sum"};
  EXPECT_THAT(nearMatches("aten::sigmiod", known), ElementsAre("aten::sigmoid"));
  EXPECT_THAT(nearMatches("MM", known), ElementsAre("aten::mm", "aten::addmm"));
  EXPECT_THAT(nearMatches("convolution", known), ElementsAre());
}

}  // namespace
}  // namespace nvfuser_bench
