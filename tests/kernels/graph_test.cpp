// Graphs that no family has, against the interpreter.
#include <gmock/gmock.h>

#include "fusions/compiler/executor/executor.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

TEST(Graphs, PointwiseOperatorsWithBroadcastsAndEveryType) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Half, {"row", "column"});
    const Value mask = fusion.input("mask", DataType::Bool, {"row", "column"});
    const Value byRow = fusion.input("by_row", DataType::BFloat16, {"row"});
    const Value byColumn = fusion.input("by_column", kFloat, {"column"});
    const Value root = sqrt(x * x + 1) - rsqrt(byRow * byRow + 2);
    fusion.output("y", where(mask, -root, maximum(x, byColumn) / 3));
    fusion.output("above", cast(x > byRow, DataType::Bool));
  });
  for (const int64_t columns : {64, 77}) {
    EXPECT_TRUE(matchesReference(
        graph,
        {randomTensor({301, columns}, DataType::Half), randomTensor({301, columns}, DataType::Bool),
         randomTensor({301}, DataType::BFloat16), randomTensor({columns})}));
  }
}

// A setup function cannot write these, but a backward graph or a later pass can hold them.
TEST(Graphs, OperatorsThatOnlyPassesCreateHaveGradients) {
  using compiler::PointwiseOp;
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "part", "column"});
    const auto parts = unbind(x, "part", 3);
    const Value slope = compiler::applyPointwise(PointwiseOp::GeluSlope, {parts[2]});
    const Value fused = compiler::applyPointwise(PointwiseOp::Fma, parts);
    fusion.output("y", ops::stack({slope, parts[0], fused}, "part"));
  });
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({5, 3, 40})}));
}

TEST(Graphs, ReductionsThatDependOnEachOther) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const Value below = max(x, {"column"}) - x;
    fusion.output("y", below / sum(below, {"column"}));
  });
  for (const Shape& sizes : {Shape{70, 5}, Shape{9, 1000}, Shape{1, 100'003}}) {
    EXPECT_TRUE(matchesReference(graph, {randomTensor(sizes)}));
  }
  EXPECT_TRUE(matchesReference(graph, {randomTensor({3000, 24}).t()}));
}

TEST(Graphs, ReductionsOverDifferentAxesBecomeSeveralKernels) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const Value centred = x - mean(x, {"column"});
    fusion.output("y", broadcast(centred - max(centred, {"row"}), {"column", "row"}));
    fusion.output("total", sum(x * x, {"row", "column"}));
  });
  EXPECT_TRUE(matchesReference(graph, {randomTensor({130, 50})}));
}

TEST(Graphs, EveryReadOfAnUpdatedInputSeesItsOldValue) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const Value state = fusion.input("state", kFloat, {"row"});
    update(state, sum(x * x, {"column"}));
    fusion.output("y", x * state / sum(x * x, {"column"}));
  });
  EXPECT_TRUE(matchesReference(graph, {randomTensor({2, 40'000}), randomTensor({2})}));
}

TEST(Graphs, EmptyTensorsGiveEmptyOutputsAndZeroSums) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    fusion.output("y", x - mean(x, {"column"}));
    fusion.output("sums", sum(x, {"row"}));
  });
  const Tensors outputs = runFused(graph, {randomTensor({0, 3})});
  EXPECT_EQ(outputs[0].sizes(), (Shape{0, 3}));
  EXPECT_THAT(valuesOf(outputs[1]), testing::ElementsAre(0, 0, 0));
}

TEST(Executor, RefusesInputsThatDoNotFit) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row"});
    update(x, x + fusion.input("step", kFloat, {"row"}));
  });
  const at::Tensor four = randomTensor({4});
  EXPECT_REFUSAL("takes 2 inputs", runFused(graph, {four}));
  EXPECT_REFUSAL("'step' must be Float", runFused(graph, {four, four.to(c10::kHalf)}));
  EXPECT_REFUSAL("axis 'row' is 5", runFused(graph, {four, randomTensor({5})}));
  EXPECT_REFUSAL("expanded view", runFused(graph, {randomTensor({1}).expand({4}), four}));
}

TEST(Executor, CompilesNothingForAnotherSizeOfTheSameKind) {
  const auto graph =
      graphOf([](Fusion& fusion) { fusion.output("y", fusion.input("x", kFloat, {"i"}) * 2); });
  compiler::Executor executor(graph, testBackend());
  executor.run({randomTensor({4000})});
  const int compilations = compiler::KernelCache::standard().compilations();
  const at::Tensor x = randomTensor({4040});
  EXPECT_TRUE(executor.run({x})[0].equal(x.mul(2)));
  EXPECT_EQ(compiler::KernelCache::standard().compilations(), compilations);
}

}  // namespace
}  // namespace nvfuser_bench
