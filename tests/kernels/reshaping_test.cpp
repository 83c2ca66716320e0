// Splitting, slicing and joining axes, against ATen's own views.
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

TEST(Reshaping, SplittingAndMergingInTheOtherOrderShufflesChannels) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"row", "channel"});
    const Value groups = ops::splitAxis(x, "channel", {{"group", 3}, "member"});
    fusion.output("y", ops::mergeAxes(groups, {"member", "group"}, "shuffled"));
  });
  const auto shuffle = [](const Tensors& x) {
    return Tensors{x[0].unflatten(1, {3, -1}).mT().flatten(1)};
  };
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({120, 5}, kHalf).t()}, shuffle));
}

// The unused middle piece gets a gradient of zeros, and the last piece starts unaligned.
TEST(Reshaping, UnevenSlicesConcatenatedWithAnotherInput) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const Value extra = fusion.input("extra", kFloat, {"wide", "row"});
    const auto pieces = ops::slices(x, "column", {{"front", 8}, {"middle", 3}, "back"});
    fusion.output("y", ops::concatenate({softmax(pieces[2], {"back"}), extra, pieces[0]},
                                        {"back", "wide", "front"}, "all"));
  });
  const auto reference = [](const Tensors& x) {
    return Tensors{at::cat({x[0].slice(1, 11).softmax(1), x[1].t(), x[0].slice(1, 0, 8)}, 1)};
  };
  for (const int64_t columns : {75, 11}) {
    EXPECT_TRUE(
        matchesBothWays(graph, {randomTensor({6, columns}), randomTensor({5, 6})}, reference));
  }
}

TEST(Reshaping, AStridedSliceIsASplitAndAnUnbind) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const auto sides = unbind(ops::splitAxis(x, "column", {"pair", {"side", 2}}), "side", 2);
    fusion.output(
        "y", ops::mergeAxes(ops::stack({-sides[1], sides[0]}, "side"), {"pair", "side"}, "column"));
  });
  const auto turn = [](const Tensors& x) {
    return Tensors{
        at::stack({x[0].slice(1, 1, {}, 2).neg(), x[0].slice(1, 0, {}, 2)}, 2).flatten(1)};
  };
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({3, 70})}, turn));
}

TEST(Reshaping, HeadsAreSplitOffAProductAndMergedAfterAttention) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"query", "embed"});
    const Value weight = fusion.input("weight", kHalf, {"inner", "embed"});
    const Value projected = matmul(x, weight, {"query", "inner"});
    const Value q = ops::splitAxis(projected, "inner", {"head", {"dim", 64}});
    const Value k = renamed(q, "query", "key");
    const Value weights = softmax(matmul(q, k, {"head", "query", "key"}) / 512, {"key"});
    fusion.output("y", ops::mergeAxes(matmul(weights, k, {"query", "head", "dim"}), {"head", "dim"},
                                      "inner"));
  });
  const Tensors inputs{randomTensor({20, 8}, kHalf), randomTensor({128, 8}, kHalf)};
  EXPECT_NE(labelOf(graph, inputs).find("tiled attention"), std::string::npos);
  EXPECT_TRUE(matchesBothWays(graph, inputs));
}

}  // namespace
}  // namespace nvfuser_bench
