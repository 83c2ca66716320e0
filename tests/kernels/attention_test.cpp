#include "fusions/attention.h"

#include <gmock/gmock.h>

#include "baselines/attention.h"
#include "tests/support/kernel_test.h"
#include "utils/operation/binding.h"
#include "utils/report/kernel_dump.h"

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
compiler::Graph scoredBy(const std::function<Value(Fusion&, const Value&)>& score,
                         double scale = 0.125) {
  return graphOf([&](Fusion& fusion) {
    const Value q = fusion.input("q", kHalf, {"batch", "head", "query", "dim"});
    const Value k = fusion.input("k", kHalf, {"batch", "head", "key", "dim"});
    const Value v = fusion.input("v", kHalf, k.axes());
    const Value logits = score(fusion, matmul(q, k, {"batch", "head", "query", "key"}) * scale);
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

// Whether the CUDA kernels of the forward and the backward pass do without bounds.
std::pair<bool, bool> tilesAreWhole(const compiler::Graph& graph, const Tensors& inputs) {
  const auto layouts = mapped(inputs, [](const at::Tensor& x) {
    return compiler::Layout{x.sizes().vec(), x.strides().vec()};
  });
  const compiler::Target gpu = compiler::describeArchitecture("sm_90");
  const compiler::Derivative derivative = differentiate(graph);
  const compiler::Plan forward = plan(lower(derivative.forward), layouts, gpu);
  const auto isWhole = [](const compiler::Plan& planned) {
    return contains(planned.kernels.back().schedule.constants,
                    std::pair<std::string, int64_t>("kWholeTiles", 1));
  };
  return {isWhole(forward), isWhole(planBackward(derivative, forward, {layouts[0]}, gpu))};
}

TEST(Attention, OnlyLengthsThatFillTheirTilesGoWithoutBounds) {
  EXPECT_EQ(tilesAreWhole(attention(kHalf), qkv(2, 128, 192)), std::pair(true, true));
  EXPECT_EQ(tilesAreWhole(attention(kHalf), qkv(2, 128, 191)), std::pair(false, false));
  EXPECT_EQ(tilesAreWhole(attention(kHalf), qkv(2, 127, 192)), std::pair(false, false));
  // A block of the forward pass keeps 128 queries, and one of the backward pass 64.
  EXPECT_EQ(tilesAreWhole(attention(kHalf), qkv(2, 64, 192)), std::pair(false, true));
}

TEST(AttentionInWholeTiles, CausalWithWideHeads) {
  const AttentionOptions causal{.isCausal = true};
  const Tensors inputs = qkv(1, 256, 192, 128, DataType::BFloat16);
  EXPECT_EQ(tilesAreWhole(attention(DataType::BFloat16, causal), inputs), std::pair(true, true));
  EXPECT_TRUE(isRight(causal, inputs, DataType::BFloat16));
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

// One mask runs along the keys, and the other has the queries next to each other. With the two
// costly values, a query has more floats than the backward pass can keep beside its row.
TEST(AttentionInWholeTiles, MasksAndDropoutMatchAsInRaggedTiles) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value q = fusion.input("q", kHalf, {"batch", "head", "query", "dim"});
    const Value k = fusion.input("k", kHalf, {"batch", "head", "key", "dim"});
    const Value v = fusion.input("v", kHalf, k.axes());
    const Value isPresent = fusion.input("is_present", DataType::Bool, {"head", "key"});
    const Value isFavoured = fusion.input("is_favoured", DataType::Bool, {"key", "query"});
    const Value query = position(q, "query");
    const Value favour = where(isFavoured, log(query + 1), tanh(query / 9));
    const Value mask = where(isPresent, favour, -INFINITY);
    fusion.output("y", attend(q, k, v, "key", {.dropout = 0.25}, mask));
  });
  for (const auto& [queries, keys] : {std::pair(64, 128), {64, 104}}) {
    Tensors inputs = qkv(2, queries, keys);
    inputs.push_back(randomTensor({2, keys}, DataType::Bool));
    inputs.push_back(randomTensor({keys, queries}, DataType::Bool));
    EXPECT_EQ(tilesAreWhole(graph, inputs), std::pair(keys == 128, keys == 128));
    EXPECT_TRUE(matchesBothWays(graph, inputs));
  }
}

// On CUDA, a positive scale is applied after the search for the largest score. These may not be.
TEST(AttentionNumerics, ScalesThatAreNotPositive) {
  const auto causally = [](Fusion& /*fusion*/, const Value& scores) {
    return causal(scores, "query", "key");
  };
  const Tensors inputs = qkv(1, 9, 70);
  EXPECT_TRUE(matchesReference(scoredBy(causally, /*scale=*/-0.125), inputs));
  EXPECT_TRUE(matchesReference(scoredBy(causally, /*scale=*/0), inputs));
}

// Any other fill than -infinity is a logit itself, and must not be scaled with the scores.
TEST(AttentionNumerics, ADivisorBetweenAFiniteMaskAndAnInfiniteOne) {
  const compiler::Graph graph = scoredBy([](Fusion& /*fusion*/, const Value& scores) {
    const Value distance = position(scores, "key") - position(scores, "query");
    return where(60 > distance, where(distance > 30, 1, scores) / 0.7, -INFINITY);
  });
  EXPECT_TRUE(matchesReference(graph, qkv(1, 9, 70)));
  const compiler::Graph finite = scoredBy([](Fusion& /*fusion*/, const Value& scores) {
    return where(position(scores, "key") > 30, 1, scores);
  });
  EXPECT_TRUE(matchesReference(finite, qkv(1, 9, 70)));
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

// The weight is exactly 1 only if the saved maximum has the bits of the backward pass's own logit.
// The scale of these heads is no power of two, so it rounds.
TEST(AttentionNumerics, HugeScoresGiveOneValueTheWholeGradient) {
  const Tensors inputs = qkv(1, 70, 70, 128, DataType::BFloat16);
  inputs[0].fill_(30000);
  inputs[1].select(2, 66).fill_(30000);
  const Operation backward(attention(DataType::BFloat16, {.isCausal = true}), /*isBackward=*/true);
  const Tensors withGradient = withRandomGradients(backward, inputs);
  withGradient[3].slice(2, 0, 69).zero_();
  EXPECT_EQ(valuesOf(runFused(backward, withGradient)[2].select(2, 66)),
            valuesOf(withGradient[3].select(2, 69)));
}

TEST(AttentionNumerics, WithALearnedBiasTheBackwardWeightsStillAddUpToOne) {
  const compiler::Graph graph = scoredBy([](Fusion& fusion, const Value& scores) {
    return scores + fusion.input("bias", kHalf, {"query", "key"});
  });
  Tensors inputs = qkv(1, 40, 40);
  inputs[0].add_(12);  // Scores near 9,000 are 8 apart in fp16.
  inputs[1].add_(12);
  inputs.push_back(randomTensor({40, 40}, kHalf));
  EXPECT_THAT(backwardLabel(graph, inputs), HasSubstr("attention is not tiled"));
  const Operation backward(graph, /*isBackward=*/true);
  inputs = withRandomGradients(backward, inputs);
  inputs.back().fill_(1);
  // The gradient of v is then each key's weight, summed over the 40 queries.
  const at::Tensor weights = runFused(backward, inputs)[2].select(3, 0).to(c10::kFloat);
  EXPECT_NEAR(weights.sum().item<double>(), 40, 0.1);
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
