#include "fusions/attention.h"

#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "fusions/llama_layer.h"
#include "fusions/transformer.h"
#include "tests/support/graphs.h"

namespace nvfuser_bench::compiler {
namespace {

using Score = Value(const Value& scores, const Value& distance);

Graph scoredBy(Score* score, bool returnsWeights = false) {
  return simplify(graphOf([&](Fusion& fusion) {
    const Value q = fusion.input("q", DataType::Float, {"query", "dim"});
    const Value k = fusion.input("k", DataType::Float, {"key", "dim"});
    const Value scores = matmul(q, k, {"query", "key"});
    const Value weights =
        softmax(score(scores, position(scores, "key") - position(scores, "query")), {"key"});
    fusion.output("y", matmul(weights, k, q.axes()));
    if (returnsWeights) {
      fusion.output("weights", weights);
    }
  }));
}

// Of 100 queries and 300 keys.
std::pair<int64_t, int64_t> band(Score* score) {
  const Graph graph = scoredBy(score);
  const Band found =
      bandOf(graph, findAttention(graph).at(0), Extents(graph, {{100, 8}, {300, 8}}));
  return {found.lowest, found.highest};
}

Value plain(const Value& scores, const Value& /*distance*/) { return scores; }
Value causally(const Value& scores, const Value& /*distance*/) {
  return causal(scores, "query", "key");
}

TEST(Band, FollowsFromThePositions) {
  using testing::Pair;
  EXPECT_THAT(band(plain), Pair(-99, 299));
  EXPECT_THAT(band(causally), Pair(-99, 0));
  EXPECT_THAT(band([](const Value& x, const Value& distance) {
                return x + where(abs(distance - 2) > 7, -INFINITY, 0);
              }),
              Pair(-5, 9));
  // A finite penalty, or a mask that depends on data, proves nothing.
  EXPECT_THAT(band([](const Value& x, const Value& d) { return where(d > 0, -1e4, x); }),
              Pair(-99, 299));
  EXPECT_THAT(band([](const Value& x, const Value& d) { return where(d > x, -INFINITY, x); }),
              Pair(-99, 299));
}

TEST(Band, MaskedScoresEarnNoFlops) {
  const Graph graph = scoredBy(causally);
  const Extents extents(graph, {{1000, 64}, {1000, 64}});
  EXPECT_NEAR(maskedFlops(graph, extents) / costOf(graph, extents).flops, 0.5, 0.01);
}

TEST(FindAttention, DeclinesWhereTheWeightsAreNeededElsewhere) {
  EXPECT_EQ(findAttention(scoredBy(plain)).size(), 1);
  EXPECT_EQ(findAttention(scoredBy(plain, /*returnsWeights=*/true)).size(), 0);
}

// The scores are [batch, first, second, key], and k has neither of the two middle axes.
Attention twoQueryAxes(Value (*mask)(const Value& scores, const Value& lengths)) {
  const Graph graph = simplify(graphOf([&](Fusion& fusion) {
    const Value q = fusion.input("q", DataType::Float, {"batch", "first", "second", "dim"});
    const Value k = fusion.input("k", DataType::Float, {"batch", "key", "dim"});
    const Value lengths = fusion.input("lengths", DataType::Int32, {"batch"});
    const Value scores = matmul(q, k, {"batch", "first", "second", "key"});
    fusion.output("y", matmul(maskedSoftmax(mask(scores, lengths), {"key"}), k, q.axes()));
  }));
  return findAttention(graph).at(0);
}

TEST(FindAttention, TheMaskTellsTheQueriesFromTheGroup) {
  const Attention unmasked = twoQueryAxes(plain);
  EXPECT_EQ(unmasked.query, "second");
  EXPECT_EQ(unmasked.group, Axes{"first"});
  const Attention masked =
      twoQueryAxes([](const Value& x, const Value&) { return causal(x, "first", "key"); });
  EXPECT_EQ(masked.query, "first");
  EXPECT_EQ(masked.batch, (Axes{"batch", "second"}));
}

Value upTo(const Value& scores, const Value& lengths) {
  return where(lengths > position(scores, "key"), scores, -INFINITY);
}

TEST(FindAttention, LengthsCountOnlyIfTheirMaskSurvives) {
  using Mask = Value (*)(const Value&, const Value&);
  const auto hasLengths = [](Mask mask) { return twoQueryAxes(mask).lengths >= 0; };
  EXPECT_TRUE(hasLengths(upTo));
  EXPECT_TRUE(hasLengths(
      [](const Value& x, const Value& n) { return causal(upTo(x, n + 1) / 8, "first", "key"); }));
  EXPECT_FALSE(hasLengths([](const Value& x, const Value& n) { return tanh(upTo(x, n)); }));
  EXPECT_FALSE(hasLengths(
      [](const Value& x, const Value& n) { return upTo(x, n + position(x, "second")); }));
  EXPECT_FALSE(hasLengths(
      [](const Value& x, const Value& n) { return where(n > position(x, "key"), -INFINITY, x); }));
}

std::vector<Layout> denseLayouts(const std::vector<Sizes>& sizes) {
  return mapped(sizes, [](const Sizes& each) {
    std::vector<int> order{0, 1, 2, 3};
    order.resize(each.size());
    return denseLayout(each, order);
  });
}

TEST(Segment, GroupedAttentionCopiesNothing) {
  const Derivative derivative = differentiate(graphOf(setupGroupedAttention, DataType::Half));
  EXPECT_EQ(lower(derivative.forward).at(0)->segments.size(), 1);
  EXPECT_EQ(lowerBackward(derivative).at(0)->segments.size(), 2);
}

TEST(Segment, ALlamaLayerHasSevenProductsAndTiledAttention) {
  const std::vector<Layout> layouts = denseLayouts({{2, 100, 384},
                                                    {100, 32},
                                                    {100, 32},
                                                    {384},
                                                    {2, 3, 64, 384},
                                                    {2, 64, 384},
                                                    {2, 64, 384},
                                                    {384, 2, 3, 64},
                                                    {384},
                                                    {512, 384},
                                                    {512, 384},
                                                    {384, 512}});
  EXPECT_THAT(
      plan(lower(graphOf(setupLlamaLayer, DataType::Half)), layouts, describeArchitecture("sm_90"))
          .label(),
      testing::AllOf(testing::HasSubstr("7 x product (cuBLAS)"),
                     testing::HasSubstr("tiled attention, banded")));
}

TEST(GpuAttention, SaysWhichHeadSizesItTakes) {
  const Programs programs = lower(graphOf(setupGroupedAttention, DataType::Half));
  for (int64_t dim = 4; dim <= 264; dim += 4) {
    const auto layouts = denseLayouts({{1, 4, 99, dim}, {1, 2, 99, dim}, {1, 2, 99, dim}});
    EXPECT_THAT(plan(programs, layouts, describeArchitecture("sm_80")).label(),
                testing::EndsWith(dim % 8 == 0 && dim <= 256 ? "tiled attention, banded"
                                                             : "a multiple of 8, up to 256)"))
        << dim;
  }
}

TEST(Segment, SelfAttentionIsTwoProductsAroundOneKernel) {
  const Graph graph =
      graphOf([](Fusion& fusion) { setupSelfAttention(fusion, DataType::Half, {}); });
  const std::vector<Sizes> sizes{{100, 2, 128}, {3, 2, 64, 128}, {3, 2, 64}, {128, 2, 64}, {128}};
  const Plan planned = plan(lower(graph), denseLayouts(sizes), describeArchitecture("sm_90"));
  EXPECT_EQ(planned.kernels.size(), 3);
  EXPECT_EQ(planned.label(), "2 x product (cuBLAS) + tiled attention");
}

}  // namespace
}  // namespace nvfuser_bench::compiler
