#include "fusions/attention.h"

#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/pipeline/pipeline.h"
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

TEST(Segment, SelfAttentionIsTwoProductsAroundOneKernel) {
  const Graph graph =
      graphOf([](Fusion& fusion) { setupSelfAttention(fusion, DataType::Half, {}); });
  const std::vector<Sizes> sizes{{100, 2, 128}, {3, 2, 64, 128}, {3, 2, 64}, {128, 2, 64}, {128}};
  const auto layouts = mapped(sizes, [](const Sizes& each) {
    std::vector<int> order{0, 1, 2, 3};
    order.resize(each.size());
    return denseLayout(each, order);
  });
  const Plan planned = plan(lower(graph), layouts, describeArchitecture("sm_90"));
  EXPECT_EQ(planned.kernels.size(), 3);
  EXPECT_EQ(planned.label(), "2 x product (cuBLAS) + tiled attention");
}

}  // namespace
}  // namespace nvfuser_bench::compiler
