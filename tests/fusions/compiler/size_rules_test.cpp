// The sizes that views and joins give to new axes, and what they refuse.
#include "fusions/compiler/ir/extents.h"
#include "fusions/compiler/passes/differentiate.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

Graph graphOfMatrix(const std::function<Value(const Value&)>& function) {
  return graphOf([&](Fusion& fusion) {
    fusion.output("y", function(fusion.input("x", DataType::Float, {"row", "column"})));
  });
}

TEST(SizeRules, AFactorFollowsFromTheOthers) {
  const Graph graph = graphOf([](Fusion& fusion) {
    const Value q = fusion.input("q", DataType::Float, {"head"});
    const Value k = fusion.input("k", DataType::Float, {"kv_head"});
    fusion.output("y", ops::splitAxis(q, "head", {"kv_head", "group"}) * k);
  });
  EXPECT_EQ(Extents(graph, {{32}, {8}})["group"], 4);
  EXPECT_REFUSAL("axis 'head' (32) cannot be split into 'kv_head' (5) x 'group'",
                 Extents(graph, {{32}, {5}}));
  EXPECT_REFUSAL("cannot be split", Extents(graph, {{0}, {0}}));
}

TEST(SizeRules, PiecesOfOneNameShareTheRest) {
  const Graph graph = graphOfMatrix([](const Value& x) {
    return ops::slices(x, "column", {"half", {"gap", 3}, "half"})[2];
  });
  EXPECT_EQ(Extents(graph, {{1, 11}})["half"], 4);
  EXPECT_EQ(Extents(graph, {{1, 3}})["half"], 0);
  EXPECT_REFUSAL("axis 'column' (10) cannot be cut into 'half' + 'gap' (3) + 'half'",
                 Extents(graph, {{1, 10}}));
  EXPECT_REFUSAL("cannot be cut", Extents(graph, {{1, 1}}));
}

TEST(SizeRules, AJoinSizesItsAxisUpToTheLimit) {
  const Graph graph = graphOfMatrix([](const Value& x) {
    const Value flat = ops::mergeAxes(x, {"column", "row"}, "all");
    return ops::concatenate({flat, flat}, {"all", "all"}, "twice");
  });
  EXPECT_EQ(Extents(graph, {{3, 5}})["twice"], 30);
  EXPECT_REFUSAL("past the limit of 2^48", Extents(graph, {{int64_t{1} << 40, int64_t{1} << 40}}));
}

TEST(SizeRules, ABackwardGraphTakesTheInputsThatSizeIt) {
  const Graph graph = graphOfMatrix([](const Value& x) {
    return sum(ops::slices(x, "column", {{"first", 2}, "rest"})[0], {"first"});
  });
  const Graph backward = differentiate(graph).backward;
  EXPECT_EQ(Extents(backward, {{4}, {4, 7}})["rest"], 5);
}

TEST(SizeRules, MistakesAreRefusedWhereTheyAreWritten) {
  Fusion fusion;
  const Value x = fusion.input("x", DataType::Half, {"row", "column"});
  EXPECT_REFUSAL("the sizes of [a, b] are unknown", ops::splitAxis(x, "column", {"a", "b"}));
  EXPECT_REFUSAL("[c, c] repeats an axis", ops::splitAxis(x, "column", {{"c", 2}, "c"}));
  EXPECT_REFUSAL("already has the axis 'row'", ops::slices(x, "column", {"row", "d"}));
  EXPECT_REFUSAL("'e' cannot have the size -1", ops::slices(x, "column", {{"e", -1}, "f"}));
  EXPECT_REFUSAL("'colum' is none of the axes", ops::mergeAxes(x, {"row", "colum"}, "all"));
  EXPECT_REFUSAL("takes 1 to 64 parts, not 0", ops::stack({}, "part"));
  EXPECT_REFUSAL("needs a tensor", ops::stack({1, 2}, "part"));
  EXPECT_REFUSAL("value 1 must be fp16[row, column], not fp32[row, column]",
                 ops::stack({x, x * 2}, "part"));
  EXPECT_REFUSAL("value 1 must be fp16[column, column], not fp16[row, column]",
                 ops::concatenate({x, x}, {"row", "column"}, "both"));
  EXPECT_REFUSAL("one axis for each of its 2 values", ops::concatenate({x, x}, {"row"}, "both"));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
