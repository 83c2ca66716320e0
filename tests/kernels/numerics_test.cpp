// Inputs that have broken other fused kernels.
#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "baselines/layer_norm.h"
#include "fusions/batch_norm.h"
#include "fusions/bias_gelu.h"
#include "fusions/layer_norm.h"
#include "fusions/softmax.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

using Floats = std::vector<float>;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

auto near(const Floats& expected, float error = 1e-4) {
  return testing::Pointwise(testing::NanSensitiveFloatNear(error), expected);
}

at::Tensor row(const Floats& values, DataType dtype = kFloat) {
  return tensorOf(values, {1, -1}, dtype);
}

// With weights of one, and biases of zero.
Tensors plainNorm(const at::Tensor& x) {
  return {x, x.new_ones({x.size(1)}), x.new_zeros({x.size(1)})};
}

at::Tensor softmaxOf(const at::Tensor& x) {
  return runFused(graphOf(setupSoftmaxInner, kFloat), {x})[0];
}

compiler::Graph unary(const std::function<Value(const Value&)>& function, DataType dtype = kFloat) {
  return graphOf([&](Fusion& fusion) {
    fusion.output("y", function(fusion.input("x", dtype, {"row", "hidden"})));
  });
}

TEST(Numerics, LargeMeanAndSmallVariance) {
  const Tensors inputs = plainNorm(row({40000, 40001, 40002, 40003}));
  EXPECT_THAT(valuesOf(runFused(graphOf(setupLayerNorm, kFloat), inputs)[0]),
              near({-1.3416, -0.4472, 0.4472, 1.3416}));
}

TEST(Numerics, SquaresThatOverflowFp16) {
  const Tensors inputs = plainNorm(row({300, 300}, kHalf));
  EXPECT_THAT(valuesOf(runFused(graphOf(setupRmsNorm, kHalf), {inputs[0], inputs[1]})[0]),
              ElementsAre(1, 1));
}

// Slice 1 has `scale` times the usual values. The squares of 3e18 are finite, but not their sum.
TEST(Numerics, ANormWhoseSquaresOverflowFp32GivesNanInThatSliceOnly) {
  const auto check = [](const compiler::Graph& graph, const Tensors& usual, int64_t axis) {
    const Operation backward(graph, /*isBackward=*/true);
    for (const double scale : {1e15, 3e18, 1e30}) {
      SCOPED_TRACE(testing::Message() << usual[0].sizes() << " times " << scale);
      Tensors inputs = mapped(usual, [](const at::Tensor& each) { return each.clone(); });
      inputs[0].select(axis, 1).mul_(scale);
      const Tensors withGradient = withRandomGradients(backward, inputs);
      if (scale == 1e15) {
        EXPECT_TRUE(runFused(graph, inputs)[0].allclose(runFused(graph, usual)[0], 1e-3, 1e-3));
        EXPECT_TRUE(matchesReference(backward, withGradient));
        continue;
      }
      for (const at::Tensor& y :
           {runFused(graph, inputs)[0], runFused(backward, withGradient)[0]}) {
        EXPECT_THAT(valuesOf(y.select(axis, 1)), Each(IsNan()));
        EXPECT_EQ(y.isnan().sum().item<int64_t>(), y.select(axis, 1).numel());
      }
    }
  };
  const Tensors rows = plainNorm(randomTensor({3, 128}));
  check(graphOf(setupLayerNorm, kFloat), rows, 0);
  check(graphOf(setupRmsNorm, kFloat), {rows[0], rows[1]}, 0);
  const at::Tensor ones = tensorOf({1, 1, 1}, {3});
  check(graphOf(setupBatchNorm, kFloat), {randomTensor({2, 3, 8, 8}), ones, ones, ones, ones}, 1);
}

TEST(Numerics, EpsBelowTheRangeOfFp16) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"row", "hidden"});
    const Value weight = fusion.input("weight", kHalf, {"hidden"});
    fusion.output(
        "y", cast(layerNorm(x, weight, fusion.input("bias", kHalf, {"hidden"}), 1e-12), kHalf));
  });
  EXPECT_THAT(valuesOf(runFused(graph, plainNorm(row({0, 0, 0}, kHalf)))[0]), ElementsAre(0, 0, 0));
}

TEST(Numerics, HugeLogitsMadeInsideTheFusion) {
  const auto scaled = unary([](const Value& x) { return softmax(x * 1e14, {"hidden"}); });
  const auto shifted = unary([](const Value& x) { return softmax(x * 1e14 + 1e13, {"hidden"}); });
  for (const compiler::Graph& graph : {scaled, shifted}) {
    EXPECT_THAT(valuesOf(runFused(graph, {row({1, 2, 3})})[0]), ElementsAre(0, 0, 1));
    const at::Tensor split = randomTensor({1, 70'000});
    EXPECT_THAT(valuesOf(runFused(graph, {split})[0]), near(valuesOf(split.eq(split.max())), 0));
  }
}

TEST(Numerics, ALeadingRunOfMinusInfinity) {
  EXPECT_THAT(valuesOf(softmaxOf(row({-INFINITY, -INFINITY, -INFINITY, 0, 0}))),
              ElementsAre(0, 0, 0, 0.5, 0.5));
  Floats split(70'000, -INFINITY);
  split.back() = 0;
  EXPECT_THAT(valuesOf(softmaxOf(row(split))), near(valuesOf(row(split).eq(0)), 0));
}

TEST(Numerics, NothingUnmasked) {
  EXPECT_THAT(valuesOf(softmaxOf(row({-INFINITY, -INFINITY, -INFINITY}))), Each(IsNan()));
}

TEST(Numerics, ANanSpoilsItsOwnRowOnly) {
  for (const int64_t width : {2, 15, 64}) {
    const at::Tensor x = randomTensor({40, width});
    x[7][width - 1] = NAN;
    for (const at::Tensor& y :
         {softmaxOf(x), runFused(graphOf(setupLayerNorm, kFloat), plainNorm(x))[0]}) {
      EXPECT_THAT(valuesOf(y[7]), Each(IsNan()));
      EXPECT_EQ(y.isnan().sum().item<int64_t>(), width);
    }
  }
}

TEST(Numerics, GeluIsTheExactOne) {
  const Tensors inputs{row({1, -3, INFINITY}), tensorOf({0, 0, 0}, {3})};
  EXPECT_THAT(valuesOf(runFused(graphOf(setupBiasGelu, kFloat), inputs)[0]),
              near({0.841345, -0.004050, INFINITY}, 5e-6));
}

TEST(Numerics, GeluHasASlopeOverItsWholeRange) {
  const Operation backward(graphOf(setupBiasGelu, kFloat), /*isBackward=*/true);
  const Tensors inputs{row({-1e30, -3, 0, 1, 1e30}), tensorOf(Floats(5, 0), {5}),
                       row(Floats(5, 1))};
  EXPECT_THAT(valuesOf(runFused(backward, inputs)[0]),
              near({0, -0.011946, 0.5, 1.083315, 1}, 3e-6));
}

TEST(Numerics, GeluAndItsSlopeAreAccurateThroughout) {
  Floats values;
  for (int step = -800; step <= 800; ++step) {
    values.push_back(step * 0.01F);
  }
  const at::Tensor x = row(values).to(c10::kDouble);
  const at::Tensor cdf = x.mul(-std::sqrt(0.5)).erfc().div(2);
  const at::Tensor density = x.square().div(-2).exp().div(std::sqrt(2 * M_PI));
  const compiler::Graph graph = graphOf(setupBiasGelu, kFloat);
  const Tensors inputs{row(values), row(values)[0].zero_()};
  EXPECT_TRUE(runFused(graph, inputs)[0].to(c10::kDouble).allclose(x.mul(cdf), 1e-6, 4e-6));
  const Tensors gradients =
      runFused(Operation(graph, /*isBackward=*/true), {inputs[0], inputs[1], row(values).fill_(1)});
  EXPECT_TRUE(gradients[0].to(c10::kDouble).allclose(cdf.addcmul(x, density), 0, 2e-6));
}

TEST(Numerics, GeluAndItsSlopeKeepTheirNegativeTails) {
  Floats values;
  for (int step = 200; step <= 4000; ++step) {
    values.push_back(step * -0.01F);
  }
  const at::Tensor x = row(values).to(c10::kDouble);
  const at::Tensor cdf = x.mul(-std::sqrt(0.5)).erfc().div(2);
  const at::Tensor density = x.square().div(-2).exp().div(std::sqrt(2 * M_PI));
  const auto expectTail = [&](const at::Tensor& result, const at::Tensor& exact) {
    const at::Tensor error = result.sub(exact).abs();
    EXPECT_LT(error.div(exact.abs()).masked_select(x.ge(-9)).max().item<double>(), 0.02);
    EXPECT_LT(error.masked_select(x.lt(-9)).max().item<double>(), 1e-18);
  };
  const compiler::Graph graph = graphOf(setupBiasGelu, kFloat);
  const Tensors inputs{row(values), row(values)[0].zero_(), row(values).fill_(1)};
  expectTail(runFused(graph, {inputs[0], inputs[1]})[0], x.mul(cdf));
  expectTail(runFused(Operation(graph, /*isBackward=*/true), inputs)[0], cdf.addcmul(x, density));
  const Tensors ends{row({NAN, -INFINITY, INFINITY, -0.0F})};
  EXPECT_THAT(valuesOf(runFused(unary(normalCdf), ends)[0]), near({NAN, 0, 1, 0.5}, 1e-6));
}

TEST(Numerics, AnOutlierInFrontSpoilsNoVariance) {
  for (const int64_t hidden : {128, 8192}) {
    const Tensors inputs{randomTensor({2, hidden}), randomTensor({hidden}), randomTensor({hidden})};
    inputs[0].select(1, 0).fill_(1e4);
    EXPECT_TRUE(matchesReference(graphOf(setupLayerNorm, kFloat), inputs));
  }
}

TEST(Numerics, AnOddWidth) {
  EXPECT_THAT(valuesOf(softmaxOf(randomTensor({2, 513}).zero_())),
              Each(testing::FloatEq(1.0F / 513)));
}

TEST(Numerics, MoreRowsThanAGridHasInY) {
  for (const int64_t rows : {65'536, 70'000}) {
    EXPECT_TRUE(matchesReference(graphOf(setupLayerNorm, kFloat),
                                 plainNorm(randomTensor({rows, 4})), references::layerNorm));
  }
}

// The rows lie so far apart that only their own pages are ever touched.
TEST(Numerics, OffsetsPastTwoToThe31) {
  constexpr int64_t kStride = (int64_t{1} << 30) + 64;
  const at::Tensor rows = randomTensor({3, 64}, kHalf);
  const at::Tensor far =
      untouchedTensor(2 * kStride + 64, kHalf).as_strided({3, 64}, {kStride, 1}).copy_(rows);
  const auto graph = graphOf(setupLayerNorm, kHalf);
  EXPECT_TRUE(runFused(graph, plainNorm(far))[0].equal(runFused(graph, plainNorm(rows))[0]));
}

TEST(Numerics, AMisalignedStart) {
  const at::Tensor x = randomTensor({20 * 64 + 1}, DataType::BFloat16).slice(0, 1).view({20, 64});
  EXPECT_TRUE(matchesBothWays(graphOf(setupLayerNorm, DataType::BFloat16), plainNorm(x),
                              references::layerNorm));
}

TEST(Numerics, SlicedAndTransposedInputsAndAGradientWithoutStrides) {
  const auto graph = graphOf(setupLayerNorm, kFloat);
  EXPECT_TRUE(matchesBothWays(graph, plainNorm(randomTensor({40, 99}).slice(1, 1, 99, 2))));
  EXPECT_TRUE(matchesBothWays(graph, plainNorm(randomTensor({49, 40}).t())));
  const Tensors ofSum{randomTensor({40, 49}), randomTensor({49}), randomTensor({49}),
                      row({1}).expand({40, 49})};
  EXPECT_TRUE(matchesReference(Operation(graph, /*isBackward=*/true), ofSum));
}

TEST(Numerics, NoRows) {
  const Operation backward(graphOf(setupLayerNorm, kFloat), /*isBackward=*/true);
  const Tensors inputs = plainNorm(randomTensor({0, 3}));
  EXPECT_EQ(runFused(backward.fusion, inputs)[0].sizes(), (Shape{0, 3}));
  const Tensors gradients = runFused(backward, withRandomGradients(backward, inputs));
  EXPECT_EQ(gradients[0].sizes(), (Shape{0, 3}));
  EXPECT_THAT(valuesOf(gradients[1]), ElementsAre(0, 0, 0));
  EXPECT_THAT(valuesOf(gradients[2]), ElementsAre(0, 0, 0));
}

TEST(Numerics, ASumOverManyShortRuns) {
  const auto graph = unary([](const Value& x) { return sum(x, {"row", "hidden"}); });
  const at::Tensor x = randomTensor({30'000, 4}).fill_(0.1).slice(1, 0, 3);
  EXPECT_THAT(valuesOf(runFused(graph, {x})[0]), near({9000}, 0.05));
}

TEST(Numerics, AMeanAndAVarianceOverManyShortRuns) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::BFloat16, {"row", "hidden"});
    const auto [mean, variance] = meanAndVariance(x, {"row", "hidden"});
    fusion.output("mean", mean);
    fusion.output("variance", variance);
  });
  // Each value comes with its negative, so the mean is exactly 0.
  const at::Tensor half =
      randomTensor({testEmulator() != nullptr ? 20'000 : 200'000, 4}, DataType::BFloat16);
  const at::Tensor x = half.repeat({2, 1}).slice(1, 0, 3);
  x.narrow(0, 0, half.size(0)).neg_();
  const Tensors results = runFused(graph, {x});
  EXPECT_THAT(valuesOf(results[0]), near({0}, 2e-9));
  EXPECT_THAT(valuesOf(results[1]), near(valuesOf(x.to(c10::kDouble).square().mean()), 2e-6));
}

// The two terms of the gradient are 1 + 2^-10 and -1, and bf16 would round the first to 1.
TEST(Numerics, TheGradientOfAViewIsNotRoundedBeforeItCancels) {
  const auto cancelling = [](const std::function<Value(const Value&)>& sumOfViews) {
    const Operation backward(
        unary([&](const Value& x) { return sumOfViews(x) * (1 + 0x1p-10) - sum(x, {"hidden"}); },
              DataType::BFloat16),
        /*isBackward=*/true);
    return valuesOf(runFused(backward, {row({3, 5}, DataType::BFloat16), tensorOf({1}, {1})})[0]);
  };
  const auto bothParts = [](const Value& x, const std::string& axis) {
    const std::vector<Value> parts = unbind(x, axis, 2);
    return parts[0] + parts[1];
  };
  EXPECT_THAT(cancelling([&](const Value& x) { return bothParts(x, "hidden"); }), Each(0x1p-10));
  EXPECT_THAT(
      cancelling([&](const Value& x) { return bothParts(renamed(x, "hidden", "pair"), "pair"); }),
      Each(0x1p-10));
}

TEST(Numerics, AMaximumFindsANanInAnyLane) {
  const at::Tensor x = randomTensor({160, 160});
  x.diagonal().fill_(NAN);
  EXPECT_THAT(valuesOf(runFused(unary([](const Value& v) { return max(v, {"hidden"}); }), {x})[0]),
              Each(IsNan()));
}

TEST(Numerics, TiesShareTheGradientOfAMaximum) {
  const Operation backward(unary([](const Value& x) { return max(x, {"hidden"}); }), true);
  EXPECT_THAT(valuesOf(runFused(backward, {row({3, 1, 3}), tensorOf({1}, {1})})[0]),
              ElementsAre(0.5, 0, 0.5));
}

TEST(Numerics, ElementaryFunctionsOverTheirWholeRange) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "hidden"});
    fusion.output("exp", exp(x));
    fusion.output("log", log(x));
    fusion.output("tanh", tanh(x));
  });
  Floats values{0, INFINITY, -INFINITY, NAN, 88.7, 88.8, 1e-40};
  for (int step = -1000; step <= 1000; ++step) {
    values.insert(values.end(), {std::exp(step * 0.08F), step * 0.08F, step * 0.001F});
  }
  const at::Tensor x = row(values).to(c10::kDouble);
  const Tensors results = runFused(graph, {row(values)});
  const Tensors expected{x.exp(), x.log(), x.tanh()};
  // Near 88, the rounding of the operand alone moves an exponential by 4e-6.
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(results[i].allclose(expected[i].to(c10::kFloat), i == 0 ? 8e-6 : 6e-7, 1e-37,
                                    /*equal_nan=*/true))
        << i;
  }
}

}  // namespace
}  // namespace nvfuser_bench
