#include "fusions/compiler/passes/missed_attention.h"

#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "fusions/compiler/ir/band.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/pipeline/other_plans.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "tests/support/graphs.h"

namespace nvfuser_bench::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;

// Causal attention, whose fields each spoil the pattern in one way.
struct Recipe {
  using Step = std::function<Value(Fusion&, const Value&)>;

  Axes keyAxes{"group", "key", "dim"};
  Axes valueAxes{"group", "key", "dim"};
  Step beforeSoftmax = [](Fusion& /*fusion*/, const Value& x) { return x; };
  Step afterSoftmax = [](Fusion& /*fusion*/, const Value& x) { return x; };

  Graph graph() const {
    return graphOf([&](Fusion& fusion) {
      const Value q = fusion.input("q", DataType::Float, {"group", "query", "dim"});
      const Value k = fusion.input("k", DataType::Float, keyAxes);
      const Value v = fusion.input("v", DataType::Float, valueAxes);
      const Value logits = beforeSoftmax(fusion, matmul(q, k, {"group", "query", "key"}));
      const Value weights = softmax(causal(logits, "query", "key"), {"key"});
      fusion.output("y", matmul(afterSoftmax(fusion, weights), v, q.axes()));
    });
  }
};

Recipe groupedQueries() { return {.keyAxes = {"key", "dim"}, .valueAxes = {"key", "dim"}}; }
Recipe sharedValues() { return {.valueAxes = {"key", "dim"}}; }

std::vector<Sizes> inputSizes(const Graph& graph) {
  const std::map<std::string, int64_t> sizes{
      {"group", 3}, {"query", 512}, {"key", 512}, {"dim", 64}};
  return mapped(graph.inputs, [&](NodeId id) {
    return mapped(graph[id].axes, [&](const std::string& axis) { return sizes.at(axis); });
  });
}

Plan planFor(const Programs& programs) {
  const auto layouts = mapped(inputSizes(programs[0]->graph), [](const Sizes& each) {
    std::vector<int> order{0, 1, 2, 3};
    order.resize(each.size());
    return denseLayout(each, order);
  });
  return plan(programs, layouts, CpuDescription{2, 1 << 20, 32 << 20});
}

void expectReason(const Recipe& recipe, const std::string& reason) {
  const Derivative derivative = differentiate(recipe.graph());
  for (const Programs& programs :
       {lower(recipe.graph()), lower(derivative.forward), lowerBackward(derivative)}) {
    const Plan planned = planFor(programs);
    EXPECT_THAT(planned.label(), HasSubstr("(attention is not tiled: " + reason));
    EXPECT_THAT(describeDecisions(planned), HasSubstr("declined tiled attention: " + reason));
  }
}

TEST(MissedAttention, TheLabelAndTheDumpSayWhy) {
  expectReason({.keyAxes = {"group", "query", "key", "dim"}}, "q must have an axis that k lacks");
  expectReason({.keyAxes = {"key", "dim"}}, "v must have the batch axes");
  expectReason(sharedValues(), "v must have the batch axes");
  expectReason({.beforeSoftmax = [](Fusion&, const Value& x) { return x - mean(x, {"key"}); }},
               "something besides a softmax");
  expectReason({.afterSoftmax = [](Fusion&, const Value& x) { return square(x); }},
               "the weights are not exp");
  expectReason({.afterSoftmax =
                    [](Fusion& fusion, const Value& x) {
                      fusion.output("weights", x);
                      return x;
                    }},
               "the scores or the weights are also an output");
}

TEST(MissedAttention, ABackwardPassCanMissAlone) {
  Recipe learnedBias;
  learnedBias.beforeSoftmax = [](Fusion& fusion, const Value& x) {
    return x + fusion.input("bias", DataType::Float, {"query", "key"});
  };
  EXPECT_THAT(planFor(lower(learnedBias.graph())).label(), Not(HasSubstr("not tiled")));
  EXPECT_THAT(planFor(lowerBackward(differentiate(learnedBias.graph()))).label(),
              HasSubstr("not tiled: the gradients through the scores"));
}

TEST(MissedAttention, TiledAttentionHasNoRemark) {
  const Graph graph =
      Recipe{.afterSoftmax = [](Fusion&, const Value& x) { return dropout(x, 0.1); }}.graph();
  EXPECT_EQ(planFor(lower(graph)).label(), "tiled attention, banded");
  EXPECT_EQ(planFor(lowerBackward(differentiate(graph))).label(), "rows + tiled attention, banded");
  EXPECT_EQ(planFor(lower(groupedQueries().graph())).label(), "tiled attention, banded");
}

TEST(MissedAttention, CountsTheFlopsOfTiledAttention) {
  for (const bool isBackward : {false, true}) {
    const auto flops = [&](const Recipe& recipe) {
      const Graph forward = simplify(recipe.graph());
      const Graph timed = isBackward ? simplify(differentiate(recipe.graph()).backward) : forward;
      const Extents extents(timed, inputSizes(timed));
      return costOf(timed, extents).flops - maskedFlops(timed, extents) +
             flopsAsIfTiled(forward, isBackward ? &timed : nullptr, extents);
    };
    EXPECT_NEAR(flops(sharedValues()) / flops({}), 1, isBackward ? 0.01 : 1e-9);
    EXPECT_EQ(flops(groupedQueries()), flops({}));
  }
}

}  // namespace
}  // namespace nvfuser_bench::compiler
