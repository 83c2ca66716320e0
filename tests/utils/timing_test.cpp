#include <gmock/gmock.h>

#include "tests/support/fake_clock.h"
#include "tests/support/refusal.h"
#include "utils/timing/event_timer.h"
#include "utils/timing/sampler.h"

namespace nvfuser_bench {
namespace {

TEST(Statistics, GivesMediansAndTheInterquartileRange) {
  const Statistics result = summarise({{1, 9}, {100, 7}, {3, 8}, {2, 6}, {4, 5}});
  EXPECT_EQ(result.seconds, 3);
  EXPECT_EQ(result.hostSeconds, 7);
  EXPECT_DOUBLE_EQ(result.noise, (4.0 - 2.0) / 3);
  EXPECT_DOUBLE_EQ(geometricMean({1, 4}), 2);
}

class Sampler : public testing::Test {
 protected:
  // Each sample takes 1/64 s of the wall clock, as with a long flush.
  Statistics run(const SamplingRule& rule, const std::function<Sample(int)>& sampleNumber) {
    return sampleByRule(
        [&] {
          clock.sleep(1.0 / 64);
          return sampleNumber(calls++);
        },
        rule, clock);
  }

  static Sample steady(int /*number*/) { return {5e-6}; }
  static Sample noisy(int number) { return {5e-6 * (1 + number % 7)}; }

  FakeClock clock;
  int calls = 0;
  SamplingRule usual{.minSamples = 20, .uncertainty = 0.01, .budgetSeconds = 1};
};

TEST_F(Sampler, StopsAtTheMinimumOnceStable) { EXPECT_EQ(run(usual, steady).samples, 20); }

TEST_F(Sampler, SpendsItsWallClockBudgetOnNoise) { EXPECT_EQ(run(usual, noisy).samples, 64); }

TEST_F(Sampler, StopsOnceTheNoiseHasPassed) {
  const Statistics result =
      run(usual, [](int number) { return number < 9 ? noisy(6) : steady(0); });
  EXPECT_THAT(result.samples, testing::AllOf(testing::Gt(20), testing::Lt(64)));
  EXPECT_EQ(result.seconds, 5e-6);
}

TEST_F(Sampler, TakesTheMinimumPastItsBudget) {
  EXPECT_EQ(run(usual.lasting(0), noisy).samples, 20);
}

TEST_F(Sampler, FollowsTheUsersTime) { EXPECT_EQ(run(usual.lasting(2), steady).samples, 128); }

TEST_F(Sampler, FollowsTheUsersCount) {
  EXPECT_EQ(run(SamplingRule::exactly(3), noisy).samples, 3);
}

TEST_F(Sampler, TakesThrottledSamplesAgain) {
  const Statistics result = run(usual, [](int number) {
    return number < 2 ? Sample{.seconds = 1, .throttled = true} : steady(number);
  });
  EXPECT_FALSE(result.throttled);
  EXPECT_EQ(calls, 22);
}

TEST_F(Sampler, KeepsAndFlagsSamplesUnderLastingThrottling) {
  const Statistics result = run(usual, [](int) { return Sample{.seconds = 1, .throttled = true}; });
  EXPECT_TRUE(result.throttled);
  EXPECT_EQ(result.samples, 20);
  EXPECT_LT(clock.now(), 20.0 / 64 + 2 * kThrottleRetrySeconds);
}

// A simulated GPU. It starts a piece of work once the host has queued it, the earlier work has
// ended, and the gate is open.
class FakeGpu final : public TimingStream {
 public:
  static constexpr double kLaunchSeconds = 10e-6;

  void launch(double seconds) {
    clock.sleep(kLaunchSeconds);
    enqueue([this, seconds] { busyUntil_ += seconds; });
  }

  void flushCache() override {
    ++flushes;
    launch(50e-6);
  }

  void closeGate(double timeoutSeconds) override {
    gateDeadline_ = std::max(busyUntil_, clock.now()) + timeoutSeconds;
    timedOut_ = false;
  }

  void recordStart() override {
    enqueue([this] { start_ = busyUntil_; });
  }

  void recordStop() override {
    enqueue([this] { stop_ = busyUntil_; });
  }

  void openGate() override {
    if (gateDeadline_) {
      timedOut_ = clock.now() >= *gateDeadline_;
      busyUntil_ = std::max(busyUntil_, std::min(clock.now(), *gateDeadline_));
      gateDeadline_.reset();
      for (const Call& work : std::exchange(held_, {})) {
        work();
      }
    }
  }

  void synchronise() override {
    if (gateDeadline_) {
      clock.sleep(*gateDeadline_ - clock.now() + 1e-9);
      openGate();
    }
    clock.sleep(std::max(0.0, busyUntil_ - clock.now()));
  }

  bool gateTimedOut() override { return timedOut_; }
  double secondsBetweenEvents() override { return stop_ - start_; }

  FakeClock clock;
  int flushes = 0;

 private:
  void enqueue(const Call& work) {
    if (gateDeadline_) {
      held_.push_back(work);
    } else {
      busyUntil_ = std::max(busyUntil_, clock.now());
      work();
    }
  }

  std::optional<double> gateDeadline_;
  std::vector<Call> held_;
  bool timedOut_ = false;
  double busyUntil_ = 0;
  double start_ = 0;
  double stop_ = 0;
};

class Gate : public testing::Test {
 protected:
  FakeGpu gpu;
  EventTimer timer{gpu, gpu.clock};
  Protocol gated{.coldCache = true, .gated = true};
  Call twoKernels = [this] {
    gpu.launch(2e-6);
    gpu.launch(3e-6);
  };
  Call synchronising = [this] {
    twoKernels();
    gpu.synchronise();
  };
};

TEST_F(Gate, KeepsLaunchLatencyAndTheFlushOut) {
  const Sample sample = timer.time(twoKernels, gated);
  EXPECT_NEAR(sample.seconds, 5e-6, 1e-12);
  EXPECT_NEAR(sample.hostSeconds, 20e-6, 1e-12);
  EXPECT_NEAR(timer.time(twoKernels, {.coldCache = true}).seconds, 23e-6, 1e-12);
  timer.time(twoKernels, {.coldCache = false});
  EXPECT_EQ(gpu.flushes, 2);
}

TEST_F(Gate, TimesOutOnWorkThatSynchronises) {
  EXPECT_FALSE(timer.canGate(synchronising));
  EXPECT_NEAR(gpu.clock.now(), 2 * kGateTimeoutSeconds, 0.01);
  EXPECT_REFUSAL("timed out", timer.time(synchronising, gated));
}

TEST_F(Gate, IsNotUsedOnAFirstCall) {
  bool loaded = false;
  EXPECT_TRUE(timer.canGate([&] { (std::exchange(loaded, true) ? twoKernels : synchronising)(); }));
  EXPECT_LT(gpu.clock.now(), kGateTimeoutSeconds);
}

TEST_F(Gate, DiscardsASampleWhoseHostStalled) {
  int calls = 0;
  const Call stallsOnce = [&] {
    gpu.clock.sleep(calls++ == 0 ? 1 : 0);
    twoKernels();
  };
  EXPECT_NEAR(timer.time(stallsOnce, gated).hostSeconds, 20e-6, 1e-9);
  EXPECT_EQ(calls, 2);
}

TEST_F(Gate, OpensWhenTheCallThrows) {
  EXPECT_REFUSAL("no luck", timer.time([] { throw Error("no luck"); }, gated));
  gpu.synchronise();
  EXPECT_LT(gpu.clock.now(), kGateTimeoutSeconds);
}

}  // namespace
}  // namespace nvfuser_bench
