// Every engine's steps and updates.
#include <gmock/gmock.h>

#include "base/process.h"
#include "fusions/compiler/executor/torch_types.h"
#include "tests/support/kernel_test.h"
#include "training/models/bert.h"
#include "training/models/simple.h"
#include "training/models/transformer.h"
#include "training/step/data.h"
#include "training/step/first_step_check.h"
#include "training/step/trainer.h"

namespace nvfuser_bench::training {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

// A 16-bit convolution can round an element to the other side of the ReLU, in every engine alike.
// With much smaller images, that one element would move a gradient past its tolerance.
constexpr ModelSizes kSmall{
    .batch = 3, .seq = 16, .layers = 2, .embed = 128, .heads = 2, .vocabulary = 100, .image = 28};
constexpr Precision kAmp{DataType::Float, DataType::Half};

class Engines : public testing::TestWithParam<EngineEntry> {
 protected:
  std::unique_ptr<Engine> engineFor(const Model& model, Precision precision = {},
                                    double dropout = 0) const {
    return GetParam().make({model, precision, dropout, testBackend()});
  }

  static std::vector<float> joinedValues(const Tensors& tensors) {
    std::vector<float> values;
    for (const at::Tensor& tensor : tensors) {
      std::ranges::copy(valuesOf(tensor.detach().cpu()), std::back_inserter(values));
    }
    return values;
  }

  // Two updates of two tensors, with one that overflowed between them.
  std::vector<float> updated(OptimizerKind kind) const {
    const Model none;
    const auto engine = engineFor(none);
    const auto pair = [&](const std::vector<float>& first, const std::vector<float>& second) {
      return Tensors{engine->place(tensorOf(first, {3})), engine->place(tensorOf(second, {2, 1}))};
    };
    const Tensors parameters = pair({1, -2, 3}, {0, 0});
    const auto optimizer = engine->makeOptimizer(kind, parameters);
    optimizer->update(pair({3, 0, -4}, {12, 0}), {});
    optimizer->update(pair({INFINITY, 1, 1}, {NAN, 1}), tensorOf({1}, {}));
    optimizer->update(pair({0.1, 0.2, -0.2}, {0, 0.4}), tensorOf({0}, {}));
    engine->endStep();
    EXPECT_THAT(engine->label(), Not(HasSubstr("falls back")));
    return joinedValues(parameters);
  }

  // Its loss is the sum of weight * x, so x is the gradient.
  static Model weightedSum() {
    return {{{"weight", {2}}}, [](const Pass& pass, const Tensors& inputs) {
              return pass.parameters[0].to(c10::kFloat).mul(inputs[0]).sum();
            }};
  }
};

// The values of the next three are from the published formulas, in float64.
TEST_P(Engines, UpdateBySgd) {
  EXPECT_THAT(updated(OptimizerKind::Sgd),
              Pointwise(FloatNear(5e-7), {0.969, -2.002, 3.042, -0.12, -0.004}));
}

TEST_P(Engines, UpdateByAdamW) {
  EXPECT_THAT(updated(OptimizerKind::AdamW),
              Pointwise(FloatNear(5e-7),
                        {0.998285521, -2.00070414, 3.00164639, -0.00167004825, -0.000744136797}));
}

// The first gradients are clipped from a norm of 13, and the second tensor starts without a norm.
TEST_P(Engines, UpdateByLamb) {
  const std::vector<float> values = updated(OptimizerKind::Lamb);
  EXPECT_THAT(values, Pointwise(FloatNear(5e-7), {0.995004506, -2.00175319, 3.00493016,
                                                  -0.00100066806, -7.43131213e-07}));
  EXPECT_NEAR(values[4], -7.43131213e-07, 1e-10);
}

TEST_P(Engines, AverageAccumulatedGradients) {
  const Model model = weightedSum();
  const auto engine = engineFor(model);
  Trainer trainer(*engine, {tensorOf({1, 2}, {2})}, OptimizerKind::Sgd, 2);
  trainer.step({{engine->place(tensorOf({10, 20}, {2}))}}, /*updates=*/false);
  EXPECT_THAT(joinedValues(trainer.parameters()), ElementsAre(1, 2));
  trainer.step({{engine->place(tensorOf({30, 80}, {2}))}}, /*updates=*/true);
  EXPECT_THAT(joinedValues(trainer.parameters()), Pointwise(FloatNear(1e-6), {0.8, 1.5}));
}

// 3 x 65536 and 3 x 32768 overflow fp16. 1e-4 is less than half a step of fp16 at 1, so only the
// float32 copy can add eight of them up.
TEST_P(Engines, SkipUpdatesUntilTheScaledGradientsFit) {
  const Model model = weightedSum();
  const auto engine = engineFor(model, {DataType::Half});
  Trainer trainer(*engine, {tensorOf({1, 2}, {2})}, OptimizerKind::Sgd, 1);
  const Batch batch{{engine->place(tensorOf({0.01, 3}, {2}))}};
  for (const float scale : {32768, 16384}) {
    trainer.step(batch, /*updates=*/true);
    EXPECT_THAT(valuesOf(trainer.scaler()->scale()), ElementsAre(scale));
    EXPECT_THAT(joinedValues(trainer.parameters()), ElementsAre(1, 2));
  }
  for (int step = 0; step < 8; ++step) {
    trainer.step(batch, /*updates=*/true);
  }
  EXPECT_EQ(trainer.scaler()->overflows(), 2);
  EXPECT_THAT(joinedValues(trainer.parameters()), Pointwise(FloatNear(3e-4), {0.9992, 1.76}));
  EXPECT_THAT(engine->label(), Not(HasSubstr("falls back")));
}

// Our compiler takes two of the precisions, unless NVFUSER_BENCH_EVERY_KERNEL is set.
TEST_P(Engines, MatchEagersFirstStep) {
  std::vector<Precision> precisions{{}, {DataType::Float, DataType::BFloat16}};
  if (!GetParam().is(makeAheadOfTime) || !environment("NVFUSER_BENCH_EVERY_KERNEL").empty()) {
    precisions.insert(precisions.end(), {kAmp, {DataType::Half}, {DataType::BFloat16}});
  }
  for (const Precision& precision : precisions) {
    for (const auto make : {simpleModel, simpleConvModel, oneLayerModel, bertModel}) {
      const Model model = make(kSmall);
      SCOPED_TRACE(precision.name() + ", from " + model.parameters[0].layer);
      const Tensors weights = drawWeights(model, precision, 1);
      const Verdict verdict =
          FirstStepCheck(model, precision, testBackend(), weights, 1, kSmall.seq)
              .judge(GetParam().make);
      EXPECT_LT(verdict.maxError, precision.input == DataType::Float ? 2e-5 : 0.06);
    }
  }
}

TEST_P(Engines, LearnABatchWithDropoutAndNeverFallBack) {
  const Model model = bertModel(kSmall);
  const auto engine = engineFor(model, {}, kDropout);
  Trainer trainer(*engine, drawWeights(model, {}, 1), OptimizerKind::AdamW, 1);
  const Batch batch = placeBatch(*engine, DataType::Float, 1, kSmall.seq, 0);
  const auto loss = [&] {
    const at::Tensor output = engine->forward(trainer.parameters(), batch.inputs);
    engine->endStep();
    return joinedValues({output})[0];
  };
  const float first = loss();
  EXPECT_NEAR(first, std::log(100) + std::log(2), 0.5);
  EXPECT_NE(loss(), first);
  for (int step = 0; step < 6; ++step) {
    trainer.step(batch, /*updates=*/true);
  }
  EXPECT_LT(loss(), first - 1);
  EXPECT_THAT(engine->label(), Not(HasSubstr("falls back")));
}

INSTANTIATE_TEST_SUITE_P(Training, Engines,
                         testing::Values(EngineEntry{"Eager", makeEager},
                                         EngineEntry{"TorchScript", makeTorchScript},
                                         EngineEntry{"AheadOfTime", makeAheadOfTime},
                                         EngineEntry{"Lazy", makeLazy}),
                         [](const auto& test) { return test.param.name; });

TEST(Training, TheLazyEngineNamesAnOperatorThatFallsBack) {
  const Model none;
  const auto engine = makeLazy({none, {}, 0, testBackend()});
  const at::Tensor x = engine->place(tensorOf({1, 2}, {2}));
  x.lerp(x, 0.5);
  EXPECT_THAT(engine->label(), HasSubstr("falls back for aten::lerp"));
}

TEST(Training, TheLossScaleDoublesAfterAnIntervalWithoutOverflow) {
  LossScaler scaler(compiler::deviceOf(testBackend()), /*growthInterval=*/2);
  std::vector<float> scales;
  for (const float overflowed : {0, 1, 0, 0, 0, 0}) {
    scaler.update(tensorOf({overflowed}, {}));
    scales.push_back(valuesOf(scaler.scale())[0]);
  }
  EXPECT_THAT(scales, ElementsAre(65536, 32768, 32768, 65536, 65536, 131072));
}

}  // namespace
}  // namespace nvfuser_bench::training
