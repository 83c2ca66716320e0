#include "baselines/batch_norm.h"

#include <gmock/gmock.h>

#include "fusions/batch_norm.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

using std::string_literals::operator""s;
using testing::FloatNear;
using testing::Pointwise;

Tensors withParameters(const at::Tensor& x) {
  const int64_t channels = x.size(1);
  return {x, randomTensor({channels}), randomTensor({channels}), randomTensor({channels}),
          randomTensor({channels}).abs()};
}

// Each channel has its own mean and spread.
at::Tensor activations(c10::IntArrayRef sizes, DataType dtype) {
  const auto perChannel = [&] { return randomTensor({1, sizes[1], 1, 1}, dtype); };
  return randomTensor(sizes, dtype).mul_(perChannel().abs().add(0.5)).add_(perChannel());
}

testing::AssertionResult isRight(const at::Tensor& x, DataType dtype) {
  return matchesBothWays(graphOf(setupBatchNorm, dtype), withParameters(x), references::batchNorm);
}

struct BatchNormShape {
  Shape sizes;
  DataType dtype;
};

class BatchNormShapes : public testing::TestWithParam<BatchNormShape> {};

TEST_P(BatchNormShapes, MatchesFloat64) {
  EXPECT_TRUE(isRight(activations(GetParam().sizes, GetParam().dtype), GetParam().dtype));
}

const std::vector<BatchNormShape> kShapes{
    {{2, 2, 2, 2}, DataType::Float},      {{3, 5, 1, 1}, DataType::Float},
    {{1, 3, 17, 3}, DataType::Float},     {{9, 37, 7, 7}, DataType::Half},
    {{32, 24, 7, 7}, DataType::Half},     {{700, 8, 7, 7}, DataType::Half},
    {{19, 12, 14, 14}, DataType::Half},   {{150, 4, 14, 14}, DataType::BFloat16},
    {{6, 6, 28, 28}, DataType::BFloat16}, {{3, 4, 56, 56}, DataType::Half},
    {{5, 3, 61, 67}, DataType::Half},     {{7, 1, 128, 128}, DataType::Float},
    {{1, 2, 301, 303}, DataType::Float},  {{513, 33, 2, 2}, DataType::Float},
    {{12, 40, 40, 40}, DataType::Half},
};

INSTANTIATE_TEST_SUITE_P(Kernels, BatchNormShapes, testing::ValuesIn(kShapes));

TEST(BatchNorm, TheShapesReachEveryKindOfSchedule) {
  std::string labels;
  for (const auto& [sizes, dtype] : kShapes) {
    labels +=
        labelOf(graphOf(setupBatchNorm, dtype), withParameters(activations(sizes, dtype))) + ';';
  }
  const std::string whenLong = testsClusters() ? "held, cluster" : "split";
  for (const std::string& kind : {"rows"s, "channels, held"s, "channels, " + whenLong,
                                  "columns, fold 49, held"s, "columns, fold 49, " + whenLong}) {
    EXPECT_THAT(labels, testing::HasSubstr(kind));
  }
}

TEST(BatchNorm, SplitsAChannelThatNoClusterHolds) {
  if (!testsClusters()) {
    GTEST_SKIP() << "smaller shapes are split here";
  }
  const compiler::Graph graph = graphOf(setupBatchNorm, DataType::Float);
  const Tensors inputs = withParameters(activations({2, 1, 512, 512}, DataType::Float));
  EXPECT_THAT(labelOf(graph, inputs), testing::HasSubstr("split"));
  EXPECT_TRUE(matchesReference(graph, inputs, references::batchNorm));
}

TEST(BatchNorm, UpdatesRunningStatisticsWithTheUnbiasedVariance) {
  const Tensors inputs{tensorOf({1, 2, 3, 4}, {1, 1, 2, 2}), tensorOf({1}, {1}), tensorOf({0}, {1}),
                       tensorOf({0}, {1}), tensorOf({1}, {1})};
  const Tensors outputs = runFused(graphOf(setupBatchNorm, DataType::Float), inputs);
  EXPECT_THAT(valuesOf(outputs[0]), Pointwise(FloatNear(1e-4), {-1.3416, -0.4472, 0.4472, 1.3416}));
  EXPECT_NEAR(valuesOf(inputs[3])[0], 0.25, 1e-6);
  EXPECT_NEAR(valuesOf(inputs[4])[0], 1.0667, 1e-4);
}

TEST(BatchNorm, KeepsItsVarianceUnderALargeMean) {
  for (const Shape& sizes : {Shape{7, 1, 128, 128}, Shape{513, 33, 2, 2}}) {
    const Tensors inputs = withParameters(randomTensor(sizes).add_(2000));
    inputs[4].zero_();
    runFused(graphOf(setupBatchNorm, DataType::Float), inputs);
    const at::Tensor variance = inputs[0].to(c10::kDouble).var({0, 2, 3});
    EXPECT_THAT(valuesOf(inputs[4].mul(10)), Pointwise(FloatNear(1e-4), valuesOf(variance)));
  }
}

TEST(BatchNorm, RefusesOneValuePerChannel) {
  EXPECT_REFUSAL("more than one value per channel",
                 runFused(graphOf(setupBatchNorm, DataType::Float),
                          withParameters(randomTensor({1, 3, 1, 1}))));
}

TEST(BatchNorm, ANanSpoilsItsOwnChannelOnly) {
  const at::Tensor x = activations({32, 24, 7, 7}, DataType::Half);
  x[5][3][6][6] = NAN;
  const at::Tensor y = runFused(graphOf(setupBatchNorm, DataType::Half), withParameters(x))[0];
  EXPECT_TRUE(y.select(1, 3).isnan().all().item<bool>());
  EXPECT_EQ(y.isnan().sum().item<int64_t>(), 32 * 7 * 7);
}

TEST(BatchNorm, TakesAMisalignedStart) {
  const at::Tensor buffer = randomTensor({int64_t{6} * 6 * 28 * 28 + 1}, DataType::BFloat16);
  EXPECT_TRUE(isRight(buffer.slice(0, 1).view({6, 6, 28, 28}), DataType::BFloat16));
}

TEST(BatchNorm, TakesChannelsLast) {
  for (const Shape& sizes : {Shape{128, 72, 7, 7}, Shape{16, 2, 40, 40}, Shape{3, 37, 5, 5}}) {
    const at::Tensor x = activations(sizes, DataType::Half);
    EXPECT_TRUE(isRight(x.contiguous(c10::MemoryFormat::ChannelsLast), DataType::Half));
  }
}

TEST(BatchNorm, WithAResidualAndRelu) {
  for (const auto format : {c10::MemoryFormat::Contiguous, c10::MemoryFormat::ChannelsLast}) {
    const auto draw = [&] {
      return activations({32, 24, 7, 7}, DataType::Half).contiguous(format);
    };
    Tensors inputs = withParameters(draw());
    inputs.push_back(draw());
    EXPECT_TRUE(matchesBothWays(graphOf(setupBatchNormAddRelu, DataType::Half), inputs,
                                references::batchNormAddRelu));
  }
}

TEST(BatchNorm, TakesAnyStrides) {
  const at::Tensor x = activations({10, 24, 9, 14}, DataType::Half);
  EXPECT_TRUE(isRight(x.contiguous(c10::MemoryFormat::ChannelsLast), DataType::Half));
  EXPECT_TRUE(isRight(x.slice(3, 1, 14, 2).transpose(0, 2), DataType::Half));
}

}  // namespace
}  // namespace nvfuser_bench
