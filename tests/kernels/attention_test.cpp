#include "fusions/attention.h"

#include <gmock/gmock.h>

#include "baselines/attention.h"
#include "tests/support/kernel_test.h"
#include "utils/cases/binding.h"

namespace nvfuser_bench {
namespace {

using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsNan;
using testing::Not;

compiler::Graph attention(DataType dtype, const AttentionOptions& options = {}) {
  return graphOf([&](Fusion& fusion) { setupAttention(fusion, dtype, options); });
}

// `score` may declare further inputs.
compiler::Graph scoredBy(const std::function<Value(Fusion&, const Value&)>& score) {
  return graphOf([&](Fusion& fusion) {
    const Value q = fusion.input("q", kHalf, {"batch", "head", "query", "dim"});
    const Value k = fusion.input("k", kHalf, {"batch", "head", "key", "dim"});
    const Value v = fusion.input("v", kHalf, k.axes());
    const Value logits = score(fusion, matmul(q, k, {"batch", "head", "query", "key"}) * 0.125);
    fusion.output("y", matmul(maskedSoftmax(logits, {"key"}), v, q.axes()));
  });
}

Tensors qkv(int64_t heads, int64_t queries, int64_t keys, int64_t dim = 64,
            DataType dtype = kHalf) {
  return {randomTensor({1, heads, queries, dim}, dtype), randomTensor({1, heads, keys, dim}, dtype),
          randomTensor({1, heads, keys, dim}, dtype)};
}

std::string backwardLabel(const compiler::Graph& graph, const Tensors& inputs) {
  const Operation backward(graph, /*isBackward=*/true);
  FusedVariant fused(backward, testBackend());
  fused.bind(withRandomGradients(backward, inputs));
  return fused.label();
}

testing::AssertionResult isRight(const AttentionOptions& options, const Tensors& inputs,
                                 DataType dtype = kHalf) {
  return matchesBothWays(attention(dtype, options), inputs, [&](const Tensors& given) {
    return references::attention(given, options.isCausal, options.dropout);
  });
}

TEST(Attention, ShapesThatAreNoMultipleOfATile) {
  EXPECT_EQ(labelOf(attention(kHalf), qkv(2, 131, 70)), "tiled attention");
  EXPECT_THAT(backwardLabel(attention(kHalf), qkv(2, 131, 70)), EndsWith("tiled attention"));
  EXPECT_TRUE(isRight({}, qkv(2, 131, 70)));
  EXPECT_TRUE(isRight({}, qkv(2, 5, 531)));
}

TEST(Attention, CausalTilesAreSkipped) {
  const auto inputs = [](int64_t queries, int64_t keys) {
    return qkv(1, queries, keys, 128, DataType::BFloat16);
  };
  const compiler::Graph graph = attention(DataType::BFloat16, {.isCausal = true});
  EXPECT_EQ(labelOf(graph, inputs(150, 137)), "tiled attention, banded");
  EXPECT_THAT(backwardLabel(graph, inputs(150, 137)), EndsWith("banded"));
  EXPECT_TRUE(isRight({.isCausal = true}, inputs(150, 137), DataType::BFloat16));
  EXPECT_TRUE(isRight({.isCausal = true}, inputs(35, 600), DataType::BFloat16));

  // Had the last keys been multiplied by their weight of zero, the result would be NaN.
  const Tensors poisoned = inputs(35, 600);
  poisoned[2].slice(2, 256).fill_(NAN);
  EXPECT_THAT(valuesOf(runFused(graph, poisoned)[0]), Each(Not(IsNan())));
}

TEST(Attention, DropoutHasOneMaskInBothDirections) {
  EXPECT_TRUE(isRight({.dropout = 0.25}, qkv(2, 70, 136)));
  EXPECT_TRUE(isRight({.dropout = 0.25}, qkv(1, 9, 531)));  // rows start inside a Philox block
}

TEST(Attention, OtherTypesAndHeadSizes) {
  const Tensors inputs = qkv(3, 50, 24, 20, DataType::Float);
  EXPECT_THAT(labelOf(attention(DataType::Float), inputs),
              HasSubstr(testsCudaSource() ? "(attention is not tiled: it needs fp16 or bf16)"
                                          : "tiled attention"));
  EXPECT_TRUE(isRight({}, inputs, DataType::Float));
  // Some CPUs take the terms of a bf16 sum in pairs.
  if (!testsCudaSource()) {
    EXPECT_TRUE(isRight({}, qkv(2, 101, 35, 21, DataType::BFloat16), DataType::BFloat16));
  }
}

TEST(Attention, StridedAndMisalignedInputs) {
  const Tensors inputs{randomTensor({1, 40, 2, 64}, kHalf).transpose(1, 2),
                       randomTensor({1, 2, 64, 33}, kHalf).mT(),
                       randomTensor({1, 2, 33, 65}, kHalf).slice(3, 1)};
  EXPECT_TRUE(isRight({}, inputs));
}

TEST(Attention, NoQueriesOrNoKeys) {
  EXPECT_EQ(runFused(attention(kHalf), qkv(2, 0, 8))[0].numel(), 0);
  EXPECT_THAT(valuesOf(runFused(attention(kHalf), qkv(2, 3, 0))[0]), Each(0));
  const Operation backward(attention(kHalf), /*isBackward=*/true);
  EXPECT_THAT(valuesOf(runFused(backward, withRandomGradients(backward, qkv(2, 0, 8)))[1]),
              Each(0));
}

// ALiBi, soft-capping and a sliding window at once.
TEST(Attention, AUsersOwnScoreGetsTheTiledKernel) {
  const compiler::Graph graph = scoredBy([](Fusion& /*fusion*/, const Value& scores) {
    const Value distance = abs(position(scores, "query") - position(scores, "key"));
    const Value slope = exp(-2 - position(scores, "head"));
    return where(distance > 20, -INFINITY, 3 * tanh(scores / 3) - slope * distance);
  });
  const Tensors inputs = qkv(2, 170, 150);
  EXPECT_THAT(labelOf(graph, inputs), EndsWith("tiled attention, banded"));
  EXPECT_THAT(backwardLabel(graph, inputs), EndsWith("tiled attention, banded"));
  EXPECT_TRUE(matchesBothWays(graph, inputs));
}

compiler::Graph masked() {
  return scoredBy([](Fusion& fusion, const Value& scores) {
    return where(fusion.input("mask", DataType::Bool, {"query", "key"}), scores, -INFINITY);
  });
}

TEST(AttentionNumerics, TheFirstTilesOfKeysAreMasked) {
  Tensors inputs = qkv(1, 7, 600);
  inputs.push_back(randomTensor({7, 600}, DataType::Bool));
  inputs[3].slice(1, 0, 530).zero_();
  EXPECT_EQ(labelOf(masked(), inputs), "tiled attention");
  EXPECT_THAT(valuesOf(runFused(masked(), inputs)[0]), Each(Not(IsNan())));
  EXPECT_TRUE(matchesBothWays(masked(), inputs));
}

TEST(AttentionNumerics, ARowWithEveryKeyMaskedIsZero) {
  Tensors inputs = qkv(1, 7, 70);
  inputs.push_back(randomTensor({7, 70}, DataType::Bool));
  inputs[3][2].zero_();
  EXPECT_THAT(valuesOf(runFused(masked(), inputs)[0].select(2, 2)), Each(0));
  EXPECT_TRUE(matchesBothWays(masked(), inputs));
}

TEST(AttentionNumerics, ANanInAQuerySpreadsToItsRowAlone) {
  for (const int64_t keys : {2, 15, 64}) {
    const Tensors inputs = qkv(2, 4, keys);
    inputs[0][0][0][1][5] = NAN;
    const at::Tensor y = runFused(attention(kHalf), inputs)[0];
    EXPECT_THAT(valuesOf(y[0][0][1]), Each(IsNan())) << keys;
    EXPECT_EQ(y.isnan().sum().item<int64_t>(), 64) << keys;
  }
}

TEST(AttentionNumerics, HugeScoresPickOneValue) {
  const Tensors inputs = qkv(2, 4, 70);
  inputs[0].fill_(30000);
  inputs[1].select(2, 66).fill_(30000);
  EXPECT_EQ(valuesOf(runFused(attention(kHalf), inputs)[0].select(2, 3)),
            valuesOf(inputs[2].select(2, 66)));
}

TEST(AttentionNumerics, TheCausalMaskIsAlignedTopLeft) {
  const Tensors inputs = qkv(1, 2, 5, 128, DataType::BFloat16);
  inputs[0].zero_();
  inputs[1].zero_();
  inputs[2].copy_(tensorOf({0, 1, 2, 3, 4}, {5, 1}));
  const at::Tensor y = runFused(attention(DataType::BFloat16, {.isCausal = true}), inputs)[0];
  EXPECT_THAT(valuesOf(y.select(3, 9)), testing::ElementsAre(0, 0.5));
}

}  // namespace
}  // namespace nvfuser_bench
