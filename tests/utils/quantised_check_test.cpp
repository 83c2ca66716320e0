// Tests the check of integer and 8-bit results.
#include <ATen/ops/full.h>
#include <gmock/gmock.h>

#include "baselines/layer_norm.h"
#include "fusions/layer_norm.h"
#include "tests/support/graphs.h"
#include "utils/check/checker.h"
#include "utils/check/comparison.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr c10::ScalarType kE4m3 = c10::kFloat8_e4m3fn;

std::string mismatchOf(const at::Tensor& reference, const at::Tensor& actual, DataType dtype,
                       bool isLoose = false) {
  return Expectation(reference, dtype).judge(actual, {"y", nullptr, 0, isLoose}).mismatch;
}

TEST(IntegerResults, MustBeExactPastTheDigitsOfADouble) {
  const at::Tensor reference = at::full({2, 3}, int64_t{1} << 60, c10::kLong);
  const at::Tensor actual = reference.clone();
  EXPECT_EQ(mismatchOf(reference, actual, DataType::Int64), "");
  actual[1][2] += 1;
  EXPECT_EQ(mismatchOf(reference, actual, DataType::Int64, /*isLoose=*/true),
            "y[1, 2] is 1152921504606846977 but should be 1152921504606846976");
}

TEST(Float8Results, RoundingPassesAtEverySizeAndWhereAllValuesAreAlike) {
  for (const auto& [dtype, type] :
       {std::pair(DataType::Float8E4M3, kE4m3), {DataType::Float8E5M2, c10::kFloat8_e5m2}}) {
    for (int64_t size = 1; size < 300; ++size) {
      const at::Tensor reference = at::full({size}, 0, c10::kDouble).normal_();
      EXPECT_EQ(mismatchOf(reference, reference.to(type), dtype), "");
    }
    const at::Tensor alike = at::full({100'000}, 1.06, c10::kDouble);
    EXPECT_EQ(mismatchOf(alike, alike.to(type), dtype), "");
    const at::Tensor varied = alike.clone().normal_();
    EXPECT_THAT(mismatchOf(varied, varied.mul(1.02).to(type), dtype), HasSubstr("too large"));
    EXPECT_NE(mismatchOf(varied, varied.mul(0).to(type), dtype, /*isLoose=*/true), "");
  }
}

TEST(Float8Results, NanIsRightOnlyWhereTheReferenceOverflows) {
  const at::Tensor nan = at::full({1}, NAN).to(kE4m3);
  EXPECT_EQ(mismatchOf(at::full({1}, 500.0), nan, DataType::Float8E4M3), "");
  EXPECT_NE(mismatchOf(at::full({1}, 448.0), nan, DataType::Float8E4M3), "");
}

class QuantisedNorm : public testing::TestWithParam<DataType> {
 protected:
  // Judges ATen's results at `shape`, after `spoil` has changed them.
  std::string mismatchAfter(const std::function<void(Tensors&)>& spoil,
                            const Shape& shape = {64, 1024}) {
    inputs = pool.make(operation, {normal(shape).varyingAlong(0), uniform({shape[1]}, 0.5, 1.5)});
    const Checker checker(operation, inputs);
    Tensors results = checker.resultsOf(baselines::rmsNormQuant);
    spoil(results);
    return checker.judge({results}, references::rmsNormQuant, 1 << 18)[0].mismatch;
  }

  at::Tensor unrounded() const {
    return references::rmsNormQuant({inputs[0].to(c10::kFloat), inputs[1].to(c10::kFloat)})[0];
  }

  Operation operation{graphOf(setupRmsNormQuant, GetParam())};
  InputPool pool{c10::kCPU};
  Tensors inputs;
};

TEST_P(QuantisedNorm, PassesAtSmallSizes) {
  for (const int64_t rows : {1, 2, 3, 5, 17, 64}) {
    for (const int64_t hidden : {128, 256, 384, 1024}) {
      EXPECT_EQ(mismatchAfter([](Tensors&) {}, {rows, hidden}), "") << rows << 'x' << hidden;
    }
  }
}

TEST_P(QuantisedNorm, FailsWithAScaleThatIsTwoPercentOff) {
  EXPECT_THAT(mismatchAfter([](Tensors& results) { results[1].mul_(1.02); }), StartsWith("scales"));
  EXPECT_THAT(
      mismatchAfter([&](Tensors& results) { results[0] = unrounded().mul(0.98).to(kE4m3); }),
      StartsWith("values"));
}

TEST_P(QuantisedNorm, FailsWithTruncatedValues) {
  const auto truncate = [&](Tensors& results) {
    results[0] = unrounded().view(c10::kInt).bitwise_and(-(1 << 20)).view(c10::kFloat).to(kE4m3);
  };
  EXPECT_THAT(mismatchAfter(truncate), HasSubstr("too small on average"));
}

TEST_P(QuantisedNorm, FailsWithTheScaleOfTheNextGroup) {
  const auto shift = [&](Tensors& results) {
    const at::Tensor ratios = results[1].div(results[1].roll(1, 1)).repeat_interleave(128, 1);
    results[0] = unrounded().mul(ratios).clamp(-448, 448).to(kE4m3);
  };
  EXPECT_THAT(mismatchAfter(shift), StartsWith("values["));
}

INSTANTIATE_TEST_SUITE_P(Types, QuantisedNorm,
                         testing::Values(DataType::Float, DataType::Half, DataType::BFloat16));

// If the 8-bit output made the trials round to 8 bits, their allowance would hide this fault.
TEST(Float8Results, DoNotLoosenTheCheckOfOtherOutputs) {
  const Operation operation(graphOf([](Fusion& fusion) {
    const Value y = fusion.input("x", DataType::Float, {"row", "hidden"}) / 3;
    fusion.output("codes", ops::mergeAxes(cast(y, DataType::Float8E4M3), y.axes(), "element"));
    fusion.output("y", y);
  }));
  const Tensors inputs = InputPool(c10::kCPU).make(operation, {normal({8, 64})});
  const auto reference = [](const Tensors& x) {
    return Tensors{x[0].div(3).flatten(), x[0].div(3)};
  };
  const Tensors right = reference(inputs);
  const Tensors results{right[0].to(kE4m3), right[1].clone()};
  results[1][0][0] += 0.01;
  const Checker checker(operation, inputs);
  EXPECT_THAT(checker.judge({results}, reference, INT64_MAX)[0].mismatch, StartsWith("y[0, 0]"));
  EXPECT_THAT(
      checker.judge({results}, reference, INT64_MAX, SecondPass{"", {Verdict()}})[0].mismatch,
      StartsWith("y[0, 0]"));
}

}  // namespace
}  // namespace nvfuser_bench
