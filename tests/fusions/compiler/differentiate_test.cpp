#include "fusions/compiler/passes/differentiate.h"

#include <gmock/gmock.h>

#include "base/algorithms.h"
#include "fusions/batch_norm.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/pipeline/pipeline.h"
#include "fusions/layer_norm.h"
#include "fusions/softmax.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

Graph backwardOf(void (*setup)(Fusion&, DataType)) {
  return differentiate(graphOf(setup, DataType::Half)).backward;
}

std::vector<std::string> inputsOf(const Graph& graph) {
  return mapped(graph.inputs, [&](NodeId id) { return graph[id].name; });
}

TEST(Differentiate, SavesOnlyWhatTheBackwardPassNeeds) {
  EXPECT_THAT(inputsOf(backwardOf(setupSoftmaxInner)), ElementsAre("y", "grad_y"));
  EXPECT_THAT(
      inputsOf(backwardOf(setupLayerNorm)),
      ElementsAre("x", "weight", StartsWith("saved_mean"), StartsWith("saved_variance"), "grad_y"));
  EXPECT_THAT(inputsOf(backwardOf(setupBatchNormAddRelu)),
              testing::AllOf(testing::Contains("y"), testing::Not(testing::Contains("residual"))));
}

TEST(Differentiate, BatchNormTakesOneKernelWithTwoSums) {
  const Program program = *lower(backwardOf(setupBatchNorm)).back();
  ASSERT_EQ(program.segments.size(), 1);
  EXPECT_EQ(program.segments[0].reductions.size(), 2);
  EXPECT_EQ(program.graph.outputs.size(), 3);
}

TEST(Differentiate, ColumnSumsOfTheSameDataShareAKernel) {
  const Program program = *lower(backwardOf(setupBiasDropoutAddLayerNorm)).back();
  ASSERT_EQ(program.segments.size(), 2);
  EXPECT_EQ(program.segments[1].reductions.size(), 3);
}

TEST(Differentiate, ANormTakesRowsAndColumnsInOnePassWhereThatPays) {
  const Programs programs = lower(backwardOf(setupLayerNorm));
  const auto labelAt = [&](int64_t rows, int64_t hidden, const Target& target) {
    const Layout matrix = denseLayout({rows, hidden}, {0, 1});
    const Layout perRow = denseLayout({rows}, {0});
    return plan(programs, {matrix, denseLayout({hidden}, {0}), perRow, perRow, matrix}, target)
        .label();
  };
  for (const Target& target :
       {Target(CpuDescription{2, 1 << 20, 32 << 20}), Target(describeArchitecture("sm_90"))}) {
    EXPECT_THAT(labelAt(8192, 1024, target), StartsWith("rows and columns, held + columns"));
    EXPECT_THAT(labelAt(4, 1 << 20, target), testing::Not(testing::HasSubstr("rows and columns")));
  }
  const CpuDescription cpu{2, 1 << 20, 32 << 20};
  EXPECT_THAT(labelAt(4, 1 << 14, cpu), StartsWith("rows and columns"));
  EXPECT_THAT(labelAt(2, 1 << 14, cpu), StartsWith("columns"));
  const Layout matrix = denseLayout({2, 1 << 14}, {0, 1});
  const Layout perRow = denseLayout({2}, {0});
  EXPECT_THAT(
      plan(programs, {matrix, denseLayout({1 << 14}, {0}), perRow, perRow, matrix}, cpu).declined,
      testing::ElementsAre(StartsWith("column sums within rows: too few rows")));
}

TEST(Differentiate, GivesEachOperandOfAStackItsOwnPart) {
  const Graph graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", DataType::Float, {"i"});
    const Value b = fusion.input("b", DataType::Float, {"i"});
    fusion.output("y", ops::stack({a, b}, "part"));
  });
  const Graph backward = simplify(differentiate(graph).backward);
  ASSERT_EQ(backward.outputs.size(), 2);
  for (const int index : {0, 1}) {
    const Node& gradient = backward[backward.outputs[index].value];
    EXPECT_EQ(gradient.attributes, Attributes(Part{"part", index}));
    EXPECT_EQ(backward[gradient.operands.at(0)].name, "grad_y");
  }
}

TEST(Differentiate, AProductInChunksIsComputedAgainUnlessItIsAnOutput) {
  const auto savedBy = [](bool inChunks, bool isOutput) {
    return inputsOf(differentiate(graphOf([&](Fusion& fusion) {
                      const Value a = fusion.input("a", DataType::Float, {"i", "k"});
                      const Value b = fusion.input("b", DataType::Float, {"j", "k"});
                      const Value whole = matmul(a, b, {"i", "j"});
                      const Value product = inChunks ? ops::inChunks(whole) : whole;
                      fusion.output("y", square(product));
                      if (isOutput) {
                        fusion.output("product", product);
                      }
                    })).backward);
  };
  EXPECT_THAT(savedBy(false, false), ElementsAre("a", "b", StartsWith("saved_"), "grad_y"));
  EXPECT_THAT(savedBy(true, false), ElementsAre("a", "b", "grad_y"));
  EXPECT_THAT(savedBy(true, true), testing::Contains("product"));
}

TEST(Differentiate, RefusesWhatHasNoGradient) {
  EXPECT_REFUSAL("no gradient", differentiate(graphOf([](Fusion& fusion) {
                   fusion.output("y", detach(fusion.input("x", DataType::Float, {"i"})));
                 })));
  EXPECT_REFUSAL("old value of 'state'", differentiate(graphOf([](Fusion& fusion) {
                   const Value state = fusion.input("state", DataType::Float, {"i"});
                   fusion.output("y", fusion.input("x", DataType::Float, {"i"}) * state);
                   update(state, state + 1);
                 })));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
