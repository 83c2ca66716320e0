#include <ATen/ops/empty.h>
#include <gmock/gmock.h>

#include "baselines/batch_norm.h"
#include "baselines/layer_norm.h"
#include "fusions/attention.h"
#include "fusions/batch_norm.h"
#include "fusions/compiler/executor/torch_types.h"
#include "fusions/layer_norm.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/check/checker.h"
#include "utils/check/comparison.h"
#include "utils/check/hard_inputs.h"
#include "utils/check/masks.h"
#include "utils/check/rounding_noise.h"
#include "utils/devices/device.h"
#include "utils/operation/binding.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

at::Tensor filled(int64_t count, double value) {
  return at::empty({count}, c10::kDouble).fill_(value);
}

bool accepts(const at::Tensor& reference, const at::Tensor& actual, c10::ScalarType type) {
  const Expectation expectation(reference, compiler::dataTypeOf(type));
  return expectation.judge(actual.to(type), {"y", nullptr}).isAccurate();
}

// Judges `actual` as if every trial moved the reference by `movement`.
Verdict judgedWith(const at::Tensor& movement, const at::Tensor& reference,
                   const at::Tensor& actual) {
  return Expectation(reference, DataType::BFloat16)
      .judge(actual, {"y", [&](int /*trial*/) { return movement; }, 2});
}

TEST(Comparison, AcceptsRoundingAndRejectsOnePercent) {
  const at::Tensor reference = filled(1000, 0).normal_();
  for (const c10::ScalarType type : {c10::kFloat, c10::kHalf, c10::kBFloat16}) {
    EXPECT_TRUE(accepts(reference, reference, type));
    EXPECT_FALSE(accepts(reference, reference.mul(1.01), type));
  }
}

TEST(Comparison, RejectsZerosWhereTheRightValuesAreSubnormal) {
  const at::Tensor reference = filled(8, 1.0 / 131'000);
  EXPECT_TRUE(accepts(reference, reference, c10::kHalf));
  EXPECT_FALSE(accepts(reference, filled(8, 0), c10::kHalf));
}

TEST(Comparison, OnlyTheRowThatRoundingMovesGetsAnAllowance) {
  const at::Tensor reference = filled(4000, 1).view({1000, 4});
  const at::Tensor movement = reference.mul(0);
  movement[2][0] = 0.2;
  const auto offAt = [&](int64_t row, double error) {
    const at::Tensor actual = reference.clone();
    actual[row][1] += error;
    return judgedWith(movement, reference, actual);
  };
  EXPECT_EQ(offAt(2, 0.25).mismatch, "");
  EXPECT_LE(offAt(2, 0.25).maxError, accuracyOf(DataType::BFloat16).tolerance);
  EXPECT_THAT(offAt(2, 0.5).mismatch, testing::StartsWith("y[2, 1] is 1.5 but"));
  EXPECT_THAT(offAt(3, 0.25).mismatch, testing::StartsWith("y[3, 1] is 1.25 but"));
  movement.fill_(INFINITY);
  EXPECT_FALSE(offAt(2, 0.25).isAccurate());
}

TEST(Comparison, ABiasShowsThroughALargeAllowance) {
  const at::Tensor reference = filled(100'000, 0).normal_().view({-1, 100});
  const auto noise = [&] { return reference.clone().normal_(0, 0.05); };
  EXPECT_EQ(judgedWith(noise().mul(2), reference, reference.add(noise())).mismatch, "");
  EXPECT_THAT(judgedWith(noise().mul(2), reference, reference.mul(0.98).add(noise())).mismatch,
              testing::EndsWith("% too small on average"));
}

TEST(Comparison, ASmallRowMustNotBeLeftZero) {
  const at::Tensor reference = filled(6400, 1).view({100, 64});
  reference[99] = 0.001;
  const at::Tensor actual = reference.clone();
  actual[99] = 0;
  EXPECT_THAT(judgedWith(reference.mul(0), reference, actual).mismatch,
              testing::StartsWith("y[99, :] is off"));
  EXPECT_EQ(judgedWith(reference.mul(0).add(0.001), reference, actual).mismatch, "");
}

TEST(RoundingNoise, MovesInexactValuesByAboutOneStepAndNoOthers) {
  const at::Tensor x = filled(1000, 3);
  at::Tensor exact;
  at::Tensor inexact;
  at::Tensor largest;
  runWithRoundingNoise(DataType::BFloat16, 0, [&] {
    exact = x.mul(5);
    inexact = x.reciprocal();
    largest = inexact.amax();
  });
  EXPECT_TRUE(x.equal(filled(1000, 3)));
  EXPECT_TRUE(exact.equal(filled(1000, 15)));
  EXPECT_GT(inexact.std().item<double>(), 0x1p-11);
  EXPECT_LE(inexact.mul(3).sub(1).abs().max().item<double>(), 0x1p-7);
  EXPECT_TRUE(largest.equal(inexact.amax()));
}

TEST(RoundingNoise, ReachesGradientsAndFlipsRelusNearZero) {
  std::vector<double> slopes;
  for (const int trial : {0, 1}) {
    const at::Tensor x = filled(1000, 1).to(c10::kFloat);
    x[0] = 1e-8;
    x.requires_grad_();
    runWithRoundingNoise(DataType::Float, trial, [&] { x.relu().div(3).sum().backward(); });
    EXPECT_GT(x.grad().slice(0, 1).std().item<double>(), 0);
    slopes.push_back(x.grad()[0].item<double>());
  }
  EXPECT_THAT(slopes, testing::UnorderedElementsAre(testing::DoubleNear(1.0 / 3, 1e-6), 0.0));
}

TEST(DropoutMasks, RandomOnesPassAtEverySizeAndRate) {
  std::vector<std::string> earlier;
  for (const double keepRate : {0.0, 0.01, 0.5, 0.9, 0.999, 1.0}) {
    for (const int64_t rows : {1, 2, 33, 1000}) {
      for (const int64_t columns : {1, 2, 7, 300}) {
        const at::Tensor mask = at::empty({rows, columns}, c10::kBool).bernoulli_(keepRate);
        EXPECT_EQ(checkDropoutMask(mask, {"row", "column"}, keepRate, earlier), "");
      }
    }
  }
}

// The inputs of a fusion's second pass, in its first run.
Tensors hardInputsOf(const Operation& operation, const std::vector<Input>& descriptions) {
  Tensors inputs = InputPool(c10::kCPU).make(operation, descriptions);
  impose(hardshipsOf(operation, descriptions)[0], operation, inputs);
  return inputs;
}

TEST(HardInputs, MoveRowsOfAttentionScoresPastTheRangeOfExp) {
  const auto setup = [](Fusion& fusion) { setupAttention(fusion, DataType::Float, {}); };
  const Tensors x = hardInputsOf(Operation(graphOf(setup)), {3, normal({1, 1, 3, 64})});
  const at::Tensor scores = x[0].matmul(x[1].mT()).div(8)[0][0];
  EXPECT_GT(scores[0].min().item<double>(), 104);
  EXPECT_LT(scores[1].max().item<double>(), -104);
  EXPECT_LT(scores[2].abs().max().item<double>(), 20);
}

TEST(HardInputs, LeaveAloneAnInputThatAnExponentialTakesDirectly) {
  const auto setup = [](Fusion& fusion, DataType dtype) {
    const Value x = fusion.input("x", dtype, {"row", "hidden"});
    fusion.output("y", softmax(x, {"hidden"}) + log(1 + exp(x)));
  };
  const Tensors x = hardInputsOf(Operation(graphOf(setup, DataType::Float)), {normal({3, 64})});
  EXPECT_LT(x[0].abs().max().item<double>(), 10);
}

TEST(Comparison, NanAndInfinityMustBeOnBothSides) {
  for (const double special : {NAN, INFINITY}) {
    const at::Tensor reference = filled(4, 1);
    reference[2] = special;
    EXPECT_TRUE(accepts(reference, reference, c10::kFloat));
    EXPECT_FALSE(accepts(reference, filled(4, 1), c10::kFloat));
    EXPECT_FALSE(accepts(filled(4, 1), reference, c10::kFloat));
    EXPECT_FALSE(accepts(reference, reference.mul(1.05), c10::kFloat));
  }
  EXPECT_FALSE(accepts(filled(1, INFINITY), filled(1, -INFINITY), c10::kFloat));
  EXPECT_TRUE(accepts(filled(1, 1e6), filled(1, INFINITY), c10::kHalf));
}

class CheckInParts : public testing::Test {
 protected:
  Verdict judge(const Tensors& results) {
    return checker.judge({results}, references::batchNorm, 60)[0];
  }

  Operation operation{graphOf(setupBatchNorm, DataType::Float)};
  std::vector<Input> descriptions{normal({3, 7, 3, 3}).varyingAlong(1), normal({7}), normal({7}),
                                  normal({7}), uniform({7}, 1, 2)};
  Tensors inputs = InputPool(c10::kCPU).make(operation, descriptions);
  Checker checker{operation, inputs};
};

TEST_F(CheckInParts, FindsOneWrongElementInTheLastPart) {
  const Tensors results = checker.resultsOf(baselines::batchNorm);
  EXPECT_TRUE(judge(results).isAccurate());
  EXPECT_TRUE(checker.inputsAreIntact());
  results[0][2][6][1][2].add_(0.01);
  EXPECT_THAT(judge(results).mismatch, testing::StartsWith("y[2, 6, 1, 2] is"));
}

TEST_F(CheckInParts, RefusesResultsOfTheWrongForm) {
  EXPECT_REFUSAL("returned 0 tensors", checker.resultsOf([](const Tensors&) { return Tensors{}; }));
  EXPECT_REFUSAL("undefined", checker.resultsOf([](const Tensors&) { return Tensors(1); }));
  EXPECT_REFUSAL("makes 'y' Float [batch=3, channel=7, height=3, width=3]",
                 checker.resultsOf([](const Tensors& x) { return Tensors{x[0].to(c10::kHalf)}; }));
}

TEST_F(CheckInParts, HardChannelsHaveATinyVarianceOrALargeMean) {
  const at::Tensor x = hardInputsOf(operation, descriptions)[0];
  EXPECT_LT(x.select(1, 3).var().item<double>(), 2e-5);
  EXPECT_GT(x.select(1, 4).mean().item<double>(), 400 * x.select(1, 4).std().item<double>());
  EXPECT_TRUE(x.select(1, 5).equal(inputs[0].select(1, 5)));
}

TEST_F(CheckInParts, InputsAreSeededAndDifferFromEachOther) {
  EXPECT_TRUE(InputPool(c10::kCPU).make(operation, descriptions)[0].equal(inputs[0]));
  EXPECT_FALSE(inputs[1].equal(inputs[2]));
  EXPECT_GE(inputs[4].min().item<float>(), 1);
  EXPECT_GT(inputs[0].mean({0, 2, 3}).std().item<float>(), 0.5);
}

// CTest runs this on the CUDA stand-in too, which computes nothing, but crashes if the host touches
// a GPU's memory.
TEST(CheckOnCuda, TakesEveryStepOnTheDevice) {
  if (findUsableGpus().count == 0) {
    GTEST_SKIP() << "needs a GPU or the stand-in";
  }
  const std::unique_ptr<Device> gpu = makeCudaDevice(0);
  const Operation operation(graphOf(setupBiasDropoutAddLayerNorm, DataType::Half), true);
  const std::vector<Input> descriptions{normal({9, 32}).varyingAlong(0), normal({32}), normal({32}),
                                        normal({32}), normal({9, 32})};
  const InputPool pool(c10::Device(c10::kCUDA, 0));
  const Tensors inputs = pool.make(operation, descriptions);
  pool.refill(inputs, operation, descriptions, 1);
  impose(hardshipsOf(operation, descriptions)[0], operation, inputs);

  const Checker checker(operation, inputs);
  const Tensors results = checker.resultsOf([&](const Tensors& given) {
    return bindLibTorch(operation, baselines::biasDropoutAddLayerNorm, given).callWithMasks();
  });
  const Implementation forward = references::biasDropoutAddLayerNorm;
  EXPECT_EQ(checker.judge({results}, forward, 64, SecondPass{"row", {Verdict()}}).size(), 1);

  Reference reference(operation, forward, inputs, {results.back()}, DataType::Half);
  const at::Tensor movement = reference.movementIn({}, 0, DataType::Half, 0);
  EXPECT_TRUE(movement.is_cuda());
  EXPECT_EQ(movement.sizes(), inputs[0].sizes());
}

}  // namespace
}  // namespace nvfuser_bench
