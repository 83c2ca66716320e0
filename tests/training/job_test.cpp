// Tests how a model's rows are chosen, checked and timed.
#include <gmock/gmock.h>

#include "tests/support/fake_clock.h"
#include "tests/support/fake_device.h"
#include "tests/support/refusal.h"
#include "training/jobs/job_limits.h"
#include "training/measure/job_runner.h"
#include "training/step/data.h"

namespace nvfuser_bench::training {
namespace {

using testing::HasSubstr;

Job jobOf(const std::vector<std::string>& flags, bool onCuda = true) {
  return selectJobs(parseOptions(flags), onCuda).at(0);
}

std::string precisionOf(std::vector<std::string> flags) {
  flags.emplace_back("--model=simple_model");
  return jobOf(flags).precision.name();
}

TEST(Precisions, EachHasItsOwnName) {
  EXPECT_EQ(precisionOf({}), "fp32");
  EXPECT_EQ(precisionOf({"--amp"}), "amp");
  EXPECT_EQ(precisionOf({"--grad_scaler", "--input_dtype=torch.float16"}), "amp");
  EXPECT_EQ(precisionOf({"--input_dtype=float16"}), "amp_unscaled");
  EXPECT_EQ(precisionOf({"--amp", "--input_dtype=bf16"}), "amp_bf16");
  EXPECT_EQ(precisionOf({"--max_fp16_perf", "--model_dtype=fp16"}), "fp16");
  EXPECT_EQ(precisionOf({"--model_dtype=torch.bfloat16", "--grad_scaler"}), "bf16_scaled");
}

TEST(Precisions, AConflictListsWhatIsAllowed) {
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--amp", "--max_fp16_perf"},
        {"--amp", "--model_dtype=fp16"},
        {"--amp", "--input_dtype=fp32"},
        {"--amp", "--grad_scaler=false"},
        {"--max_fp16_perf", "--input_dtype=bf16"},
        {"--model_dtype=bf16", "--input_dtype=fp16"}}) {
    EXPECT_REFUSAL("The precisions are", precisionOf(flags));
  }
}

TEST(Jobs, BertLargeHasItsSizeAndDefaults) {
  const Job job = jobOf({"--model=dynamic_bert_model"});
  EXPECT_EQ(job.rows.at(0).listed.name,
            "Eager_Model_dynamic_bert_model_fp32/64/128/24/manual_time");
  // BERT-large's usual 336,226,108 parameters are for a vocabulary of 30,522.
  EXPECT_EQ(job.bytes(), 8 * 336'232'258.0);
  EXPECT_EQ(std::tuple(job.warmupSteps, job.steps, job.accumulationSteps), std::tuple(30, 20, 4));

  const Shape lengths = jobOf({"--model=dynamic_bert_model", "--steps=300"}).lengths();
  EXPECT_EQ(std::set(lengths.begin(), lengths.end()),
            (std::set<int64_t>{8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128}));
}

TEST(Jobs, TheUsersValuesWinOnACpu) {
  EXPECT_EQ(jobOf({"--model=bert_model", "--ltc"}, /*onCuda=*/false).shape(), (Shape{1, 128, 8}));
  const Job job = jobOf({"--model=bert_model", "--ltc", "--axis=layers=24", "--steps=7",
                         "--warmup_steps=0", "--grad_accum_steps=3"},
                        /*onCuda=*/false);
  EXPECT_EQ(job.rows.at(1).listed.name, "LTC_Model_bert_model_Accum3_fp32/1/128/24/manual_time");
  EXPECT_EQ(std::pair(job.warmupSteps, job.steps), (std::pair<int64_t, int64_t>(0, 7)));
}

TEST(Jobs, TheSettingThatARefusalNamesFits) {
  const auto reason = [](const std::vector<std::string>& flags, int64_t gibibytes) {
    return reasonToLeaveOut(jobOf(flags, false), {}, /*onCuda=*/false, gibibytes * kGiB)
        .value_or("");
  };
  EXPECT_THAT(reason({"--model=bert_model", "--axis=batch=64"}, 16),
              HasSubstr("16 GiB is free; --axis=batch=8 would fit"));
  EXPECT_EQ(reason({"--model=bert_model", "--axis=batch=8"}, 16), "");
  EXPECT_THAT(reason({"--model=bert_model"}, 8), HasSubstr("--axis=layers=12 would fit"));
  EXPECT_THAT(reason({"--model=bert_model"}, 1), HasSubstr("no size of this model would fit"));
}

// A step queues 1 s of work and an update 10 s more, which only waiting for the device reveals.
struct QueueingDevice : FakeDevice {
  void synchronise() override { clock.sleep(std::exchange(queued, 0)); }

  FakeClock clock;
  double queued = 0;
};

struct QueueingEngine : Engine {
  QueueingEngine(const EngineSetup& setup, QueueingDevice& own) : Engine(setup), device(own) {}

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    device.queued += ++passes == 1 ? 100 : 1;
    return Engine::forward(parameters, inputs);
  }

  at::Tensor unscale(const Tensors& gradients, const at::Tensor& scale) override {
    device.queued += 10;
    return Engine::unscale(gradients, scale);
  }

  int64_t compilations() const override { return passes > 0 ? 1 : 0; }

  QueueingDevice& device;
  int passes = 0;
};

TEST(EngineRun, TimesWholeStepsAndWaitsForThem) {
  const Options options = parseOptions({"--model=simple_model", "--axis=batch=1", "--grad_scaler",
                                        "--warmup_steps=3", "--steps=5", "--grad_accum_steps=2"});
  const Job job = selectJobs(options, /*onCuda=*/false).at(0);
  const Model model = job.model();
  QueueingDevice device;
  Ledger ledger(1);
  Profiler profiler(options, device, ledger);
  const EngineSetup setup{model, job.precision, 0, device.backend()};
  EngineRun run(job, std::make_unique<QueueingEngine>(setup, device),
                drawWeights(model, job.precision, 1), device, options, device.clock);
  for (int repetition = 0; repetition < 2; ++repetition) {
    const auto turns = mapped(Shape{0, 1, 2}, [&](int64_t turn) {
      return run.takeTurn(turn, /*followsOthers=*/true, profiler).seconds;
    });
    EXPECT_THAT(turns, testing::ElementsAre(12, 12, 1));
    const Measurement result = run.measurement();
    EXPECT_EQ(result.time.samples, 5);
    EXPECT_DOUBLE_EQ(result.time.seconds, (5 + 2 * 10) / 5.0);
    EXPECT_EQ(result.time.hostSeconds, 0);
    EXPECT_EQ(result.furtherCounters.at("compile_seconds"), 100);
    EXPECT_EQ(result.furtherCounters.at("warmup_seconds"), 2 + 2 * 10);
    EXPECT_EQ(result.furtherCounters.at("updates"), 2);
  }
}

// Writes its letter into a log at each pass.
template <char Letter>
struct LoggingEngine : Engine {
  using Engine::Engine;

  static std::unique_ptr<Engine> make(const EngineSetup& setup) {
    return std::make_unique<LoggingEngine>(setup);
  }

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    *log += Letter;
    return Engine::forward(parameters, inputs);
  }

  static inline std::string* log = nullptr;
};

TEST(JobRunner, EnginesTakeTurnsInWholeAccumulationsIfAllFit) {
  const Options options =
      parseOptions({"--model=simple_model", "--axis=batch=1", "--steps=5", "--grad_accum_steps=2",
                    "--warmup_steps=0", "--verify=false"});
  Job job = selectJobs(options, /*onCuda=*/false).at(0);
  job.rows = {{{"A", LoggingEngine<'a'>::make}, {"a", 0, "", {}}},
              {{"B", LoggingEngine<'b'>::make}, {"b", 0, "", {}}}};
  const auto runWithin = [&](double freeBytes) {
    std::string log;
    LoggingEngine<'a'>::log = LoggingEngine<'b'>::log = &log;
    FakeDevice device;
    Ledger ledger(1);
    Profiler profiler(options, device, ledger);
    JobRunner(device, options, ledger, profiler, std::llround(freeBytes)).measure(job, job.rows[0]);
    EXPECT_EQ(ledger.measured().at("b").at(0).time.samples, 5);
    return log;
  };
  EXPECT_EQ(runWithin(bytesNeededTogether(job, false, false) + 1), "aabbbbaaab");
  EXPECT_EQ(runWithin(bytesNeeded(job, false, false) + 1), "aaaaabbbbb");
}

// This engine's loss is right, but the gradient of its bias is 10% too large.
struct WrongEngine : Engine {
  using Engine::Engine;

  at::Tensor forward(const Tensors& parameters, const Tensors& inputs) override {
    const at::Tensor& bias = parameters[1];
    return Engine::forward({parameters[0], bias.add(bias.sub(bias.detach()), 0.1)}, inputs);
  }
};

TEST(JobRunner, ReportsWrongAndFailingEnginesAndRunsTheOthers) {
  const Options options = parseOptions({"--model=simple_model", "--axis=batch=2", "--steps=1"});
  Job job = selectJobs(options, /*onCuda=*/false).at(0);
  const auto wrong = [](const EngineSetup& setup) -> std::unique_ptr<Engine> {
    return std::make_unique<WrongEngine>(setup);
  };
  const auto failing = [](const EngineSetup&) -> std::unique_ptr<Engine> { throw Error("gone"); };
  job.rows.insert(job.rows.begin(), {{{"Wrong", wrong}, {"wrong", 0, "", {}}},
                                     {{"Failing", failing}, {"failing", 0, "", {}}}});
  FakeDevice device;
  Ledger ledger(1);
  Profiler profiler(options, device, ledger);
  JobRunner runner(device, options, ledger, profiler, INT64_MAX);
  for (const EngineRow& row : job.rows) {
    runner.measure(job, row);
  }
  ASSERT_EQ(ledger.failures().size(), 2);
  EXPECT_THAT(ledger.failures()[0].reason, HasSubstr("layer.linear_bias is off by 0.1 "));
  EXPECT_EQ(ledger.failures()[1].reason, "gone");
  EXPECT_NE(ledger.measurements(job.rows[2].listed.name), nullptr);
}

}  // namespace
}  // namespace nvfuser_bench::training
