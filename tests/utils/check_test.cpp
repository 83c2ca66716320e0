#include <ATen/ops/empty.h>
#include <gmock/gmock.h>

#include "baselines/batch_norm.h"
#include "fusions/batch_norm.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/check/checker.h"
#include "utils/check/comparison.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

at::Tensor filled(int64_t count, double value) {
  return at::empty({count}, c10::kDouble).fill_(value);
}

bool accepts(const at::Tensor& reference, const at::Tensor& actual, c10::ScalarType type) {
  return Expectation(reference, type).errorOf(actual.to(type)) <= toleranceOf(type);
}

TEST(Comparison, AcceptsRoundingAndRejectsFivePercent) {
  const at::Tensor reference = filled(1000, 0).normal_();
  for (const c10::ScalarType type : {c10::kFloat, c10::kHalf, c10::kBFloat16}) {
    EXPECT_TRUE(accepts(reference, reference, type));
    EXPECT_FALSE(accepts(reference, reference.mul(1.05), type));
  }
}

TEST(Comparison, RejectsZerosWhereTheRightValuesAreSubnormal) {
  const at::Tensor reference = filled(8, 1.0 / 131'000);
  EXPECT_TRUE(accepts(reference, reference, c10::kHalf));
  EXPECT_FALSE(accepts(reference, filled(8, 0), c10::kHalf));
}

TEST(Comparison, ARowThatCancelsIsJudgedByItsNeighboursAlone) {
  const at::Tensor reference = filled(40'000, 1).view({10'000, 4});
  reference[2] = 10;
  const Expectation expectation(reference, c10::kFloat, {1}, {0});
  const auto errorInRow = [&](int64_t row) {
    const at::Tensor actual = reference.clone();
    actual[row][0] += 1;
    return expectation.errorOf(actual);
  };
  EXPECT_NEAR(errorInRow(0), 0.1, 1e-6);
  EXPECT_NEAR(errorInRow(6), 0.1, 1e-6);
  EXPECT_NEAR(errorInRow(7), 1, 0.01);
}

TEST(Comparison, AnElementThatCancelsIsJudgedByItsSlice) {
  const at::Tensor reference = filled(4000, 1).view({1000, 4});
  reference[0][0] = 200;
  const at::Tensor actual = reference.clone();
  actual[0][1] = 1.001;
  EXPECT_NEAR(Expectation(reference, c10::kFloat, {1}).errorOf(actual), 1e-5, 1e-7);
  EXPECT_GT(Expectation(reference, c10::kFloat).errorOf(actual), 2e-4);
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
  EXPECT_REFUSAL("must be Float [3, 7, 3, 3]",
                 checker.resultsOf([](const Tensors& x) { return Tensors{x[0].to(c10::kHalf)}; }));
}

TEST_F(CheckInParts, InputsAreSeededAndDifferFromEachOther) {
  EXPECT_TRUE(InputPool(c10::kCPU).make(operation, descriptions)[0].equal(inputs[0]));
  EXPECT_FALSE(inputs[1].equal(inputs[2]));
  EXPECT_GE(inputs[4].min().item<float>(), 1);
  EXPECT_GT(inputs[0].mean({0, 2, 3}).std().item<float>(), 0.5);
}

}  // namespace
}  // namespace nvfuser_bench
