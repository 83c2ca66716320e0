// Tests timing in rounds: the order of turns, retakes, ratios, marks, and a case's whole run.
#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/fake_clock.h"
#include "tests/support/fake_device.h"
#include "utils/cases/selection.h"
#include "utils/measure/case_runner.h"
#include "utils/measure/standings.h"
#include "utils/timing/ratio.h"

namespace nvfuser_bench {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

Sample lostCore(double seconds) {
  return {.seconds = seconds, .disturbance = Disturbance::LostCore};
}

class InRounds : public testing::Test {
 protected:
  // `sampleAt` gets the number of the contestant's call. The sample's time passes on the clock.
  Contestant contestant(char letter, const SamplingRule& rule,
                        const std::function<std::optional<Sample>(int64_t)>& sampleAt) {
    return {[=, this](int64_t /*round*/) {
              const std::optional<Sample> sample = sampleAt(std::ranges::count(turns, letter));
              turns += letter;
              clock.sleep(sample.value_or(Sample()).seconds);
              return sample;
            },
            rule};
  }

  Contestant taking(char letter, const SamplingRule& rule, double seconds) {
    return contestant(letter, rule, [=](int64_t) { return Sample{seconds}; });
  }

  FakeClock clock;
  std::string turns;
  SamplingRule three = SamplingRule::exactly(3);
};

TEST_F(InRounds, EachFollowsEachAboutEquallyOften) {
  const SamplingRule rule = SamplingRule::exactly(60);
  sampleInRounds({taking('a', rule, 1), taking('b', rule, 1), taking('c', rule, 1)}, clock);
  std::map<std::string, int> pairs;
  for (size_t i = 0; i + 1 < turns.size(); ++i) {
    ++pairs[turns.substr(i, 2)];
    if (i % 3 == 0) {
      EXPECT_THAT(turns.substr(i, 3), testing::UnorderedElementsAre('a', 'b', 'c'));
    }
  }
  for (const char* pair : {"ab", "ac", "ba", "bc", "ca", "cb"}) {
    EXPECT_NEAR(pairs[pair], pairs["ab"], 2) << pair;
  }
  EXPECT_GE(pairs["ab"], 20);
}

TEST_F(InRounds, AStableRowStaysWhileAnotherIsNoisy) {
  const SamplingRule rule{.minSamples = 5, .uncertainty = 0.01, .budgetSeconds = 30};
  const auto noisy = [](int64_t call) { return Sample{call % 2 == 0 ? 1.0 : 3.0}; };
  EXPECT_THAT(sampleInRounds({taking('a', rule, 1), contestant('b', rule, noisy)}, clock),
              ElementsAre(SizeIs(20), SizeIs(20)));
}

TEST_F(InRounds, EachRowGetsTheUsersTime) {
  const SamplingRule rule = three.lasting(8);
  EXPECT_THAT(sampleInRounds({taking('a', rule, 1), taking('b', rule, 2)}, clock),
              ElementsAre(SizeIs(8), SizeIs(4)));
}

TEST_F(InRounds, TheOthersGoOnWithoutARowThatFails) {
  const auto failing = [](int64_t call) {
    return call < 1 ? std::optional(Sample{1}) : std::nullopt;
  };
  EXPECT_THAT(sampleInRounds({contestant('a', three, failing), taking('b', three, 1)}, clock),
              ElementsAre(SizeIs(1), SizeIs(3)));
}

TEST_F(InRounds, ADisturbedSampleIsTakenAgainAtOnce) {
  const auto once = [](int64_t call) { return call == 0 ? lostCore(9) : Sample{1}; };
  const auto series = sampleInRounds({contestant('a', three, once), taking('b', three, 1)}, clock);
  EXPECT_EQ(turns, "aabbaab");
  EXPECT_EQ(disturbanceOf(series[0], Average::Mean), "");
}

TEST_F(InRounds, RetakesAddAQuarterAtMost) {
  const auto always = [](int64_t) { return lostCore(0.01); };
  const auto series = sampleInRounds({contestant('a', SamplingRule::exactly(400), always)}, clock);
  EXPECT_NEAR(clock.now(), 4 * 1.25 + kRetakeSeconds, 0.02);
  EXPECT_EQ(disturbanceOf(series[0], Average::Median), "other work took a core");
}

TEST(Ratios, DriftThatReachesAWholeRoundCancels) {
  const Ratio ratio =
      ratioWithinRounds({{2}, {20}, {4}, {8}, {6}, {999}}, {{1}, {10}, {2}, {4}, {3}});
  EXPECT_THAT((std::vector{ratio.low, ratio.median, ratio.high}),
              testing::Each(testing::DoubleNear(2, 1e-9)));
}

TEST(Ratios, TheIntervalCoversTheTrueRatioNineteenTimesInTwenty) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::lognormal_distribution<double> noise(0, 0.1);
  for (const size_t rounds : {2, 3, 5, 6, 9, 30}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      Series slow(rounds);
      std::ranges::generate(slow, [&] { return Sample{3 * noise(random)}; });
      const Ratio ratio = ratioWithinRounds(slow, Series(rounds, {1}));
      covered += ratio.low <= 3 && 3 <= ratio.high ? 1 : 0;
    }
    EXPECT_NEAR(covered / 2000.0, 0.96, 0.025) << rounds << " rounds";
  }
}

TimedRow timedRow(const std::string& name, const Series& samples, double floorSeconds = 0) {
  return {name,
          name.starts_with("Baseline"),
          samples,
          {.time = summarise(samples), .label = "", .floorSeconds = floorSeconds}};
}

TEST(Standings, ASpeedupRestsOnTheFastestBaselineThatIsLeft) {
  Ledger ledger(1);
  ledger.fail("Baseline wrong", "wrong result");
  recordTogether({timedRow("fused", {{1}}), timedRow("Baseline slow", {{8}}),
                  timedRow("Baseline fast", {{4}}), timedRow("Baseline wrong", {{2}})},
                 Average::Median, ledger);
  const auto speedupOf = [&](const char* row) {
    return ledger.measured().at(row)[0].speedup.value();
  };
  EXPECT_EQ(speedupOf("fused").baseline, "Baseline fast");
  EXPECT_DOUBLE_EQ(speedupOf("fused").ratio, 4);
  EXPECT_DOUBLE_EQ(speedupOf("Baseline slow").ratio, 0.5);
  EXPECT_EQ(ledger.measurements("Baseline wrong"), nullptr);
}

TEST(Standings, ARowIsMarkedWithTheReason) {
  const auto reasonFor = [](const TimedRow& row, const Series& baseline, Average average) {
    Ledger ledger(1);
    recordTogether({row, timedRow("Baseline", baseline)}, average, ledger);
    return ledger.measured().at(row.name)[0].disturbance;
  };
  const Series clean(5, {1});
  const Series once{{1}, {1}, {1}, {1}, lostCore(9)};
  const Series twice{{1}, {1}, {1}, lostCore(9), lostCore(9)};
  EXPECT_EQ(reasonFor(timedRow("a", once, 1.2), once, Average::Median), "");
  EXPECT_EQ(reasonFor(timedRow("a", once), clean, Average::Mean), "other work took a core");
  EXPECT_EQ(reasonFor(timedRow("a", twice), clean, Average::Median), "other work took a core");
  EXPECT_EQ(reasonFor(timedRow("a", clean), twice, Average::Median), "other work took a core");
  EXPECT_EQ(reasonFor(timedRow("a", clean, 22), clean, Average::Median),
            "impossibly far above the roofline");
}

// Runs a case of two rows, of which only one may use cuDNN, as Google Benchmark would ask for it.
class TwoRows : public testing::Test {
 protected:
  struct LoggingDevice : FakeDevice {
    Sample watch(const Protocol& /*protocol*/, const std::function<Sample()>& take) override {
      calls.clear();
      const Sample sample = take();
      samples.push_back(calls);
      return sample;
    }

    std::string calls;
    std::vector<std::string> samples;  // The rows' calls within each. The copy's has none.
  };

  // Returns how many repetitions the second row has after each request for the first.
  std::vector<size_t> run(std::vector<std::string> flags) {
    const auto baseline = [&](const Tensors& inputs) {
      device.calls += at::globalContext().userEnabledCuDNN() ? 'c' : 'a';
      return Tensors{inputs[0].mul(2)};
    };
    const auto setup = [](Fusion& fusion, DataType dtype) {
      fusion.output("y", fusion.input("x", dtype, {"i"}) * 2);
    };
    const auto inputs = [](const Shape& shape) { return std::vector{normal(shape)}; };
    const std::vector<Definition> definitions{
        {"Double", DataType::Float, Family(setup, inputs).baseline(baseline), {{4}}}};
    flags.emplace_back("--benchmark_filter=Baseline");
    const Options options = parseOptions(flags);
    Case selected = selectCases(definitions, options, /*onCuda=*/false).at(0);
    selected.rows.push_back(selected.rows[0]);
    selected.rows[1].name = "second";
    selected.rows[0].allowsCudnn = false;
    selected.rows[1].allowsCudnn = true;

    const Limits limits(options, /*onCuda=*/false, INT64_MAX);
    Ledger ledger(options.repetitions);
    Profiler profiler(options, device, ledger);
    CaseRunner runner(device, options, limits, ledger, profiler);
    std::vector<size_t> repetitions;
    for (int request = 0; request < options.repetitions; ++request) {
      runner.measure(selected, selected.rows[0]);
      runner.measure(selected, selected.rows[1]);
      repetitions.push_back(ledger.measured().at("second").size());
    }
    return repetitions;
  }

  LoggingDevice device;
};

TEST_F(TwoRows, TakeTurnsWithTheCopyAndEachGetsItsCudnnSwitch) {
  run({"--benchmark_min_time=2x"});
  EXPECT_THAT(device.samples, ElementsAre("a", "c", "", "c", "a", ""));
}

TEST_F(TwoRows, AWarmSampleFollowsACallOfItsOwnRow) {
  run({"--cache=warm"});
  EXPECT_THAT(device.samples, ElementsAre("aa", "cc", ""));
}

TEST_F(TwoRows, RepetitionsComeAtOnceUnlessTheyAreInterleaved) {
  EXPECT_THAT(run({"--benchmark_repetitions=3"}), ElementsAre(3, 3, 3));
  EXPECT_THAT(run({"--benchmark_repetitions=3", "--benchmark_enable_random_interleaving"}),
              ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace nvfuser_bench
