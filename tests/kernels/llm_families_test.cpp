// The families of language and diffusion models, against their references.
#include <gmock/gmock.h>

#include "baselines/batch_norm.h"
#include "baselines/bias_gelu.h"
#include "baselines/gated_activation.h"
#include "baselines/group_norm.h"
#include "baselines/layer_norm.h"
#include "baselines/reduction.h"
#include "baselines/rope.h"
#include "fusions/batch_norm.h"
#include "fusions/bias_gelu.h"
#include "fusions/gated_activation.h"
#include "fusions/group_norm.h"
#include "fusions/layer_norm.h"
#include "fusions/reduction.h"
#include "fusions/rope.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

Tensors randomInputs(const compiler::Graph& graph, const std::vector<Shape>& sizes) {
  Tensors inputs;
  for (size_t i = 0; i < sizes.size(); ++i) {
    inputs.push_back(randomTensor(sizes[i], graph[graph.inputs[i]].dtype));
  }
  return inputs;
}

testing::AssertionResult familyIsRight(void (*setup)(Fusion&, DataType),
                                       const Implementation& reference, DataType dtype,
                                       const std::vector<Shape>& sizes) {
  const compiler::Graph graph = graphOf(setup, dtype);
  return matchesBothWays(graph, randomInputs(graph, sizes), reference);
}

TEST(LlmFamilies, Activations) {
  EXPECT_TRUE(
      familyIsRight(setupSwiGlu, references::swiGlu, DataType::BFloat16, {{9, 1023}, {9, 1023}}));
  EXPECT_TRUE(familyIsRight(setupGeGlu, references::geGlu, kFloat, {{9, 64}, {9, 64}}));
  EXPECT_TRUE(familyIsRight(setupBiasGeluTanh, references::biasGeluTanh, kHalf, {{40, 96}, {96}}));
}

TEST(LlmFamilies, AddRmsNormsGradientReadsTheSumAndNotItsTerms) {
  EXPECT_TRUE(
      familyIsRight(setupAddRmsNorm, references::addRmsNorm, kHalf, {{40, 896}, {40, 896}, {896}}));
  const compiler::Graph backward = differentiate(graphOf(setupAddRmsNorm, kHalf)).backward;
  const auto names =
      mapped(backward.inputs, [&](compiler::NodeId id) { return backward[id].name; });
  EXPECT_TRUE(contains(names, "added"));
  EXPECT_FALSE(contains(names, "residual"));
}

TEST(LlmFamilies, RmsNormQuantFillsTheRangeOfEachGroupAndSurvivesOneOfZeros) {
  const compiler::Graph graph = graphOf(setupRmsNormQuant, DataType::BFloat16);
  const Tensors inputs = randomInputs(graph, {{9, 384}, {384}});
  inputs[1].narrow(0, 128, 128).zero_();
  EXPECT_TRUE(matchesReference(graph, inputs, references::rmsNormQuant));
  const at::Tensor values = runFused(graph, inputs)[0].to(c10::kFloat);
  EXPECT_THAT(valuesOf(values[8].view({3, 128}).abs().amax(1)), testing::ElementsAre(448, 0, 448));
}

TEST(LlmFamilies, RopeTakesOneKernelForEachOfQAndK) {
  const std::vector<Shape> sizes{{2, 5, 6, 64}, {2, 5, 2, 64}, {5, 32}, {5, 32}, {64}, {64}};
  const std::vector<Shape> withoutWeights(sizes.begin(), sizes.begin() + 4);
  EXPECT_TRUE(familyIsRight(setupRope, references::rope, DataType::BFloat16, withoutWeights));
  EXPECT_TRUE(familyIsRight(setupQkNormRope, references::qkNormRope, kHalf, sizes));
  const compiler::Graph plain = graphOf(setupRope, DataType::BFloat16);
  EXPECT_EQ(labelOf(plain, randomInputs(plain, withoutWeights)), "2 x pointwise");
  const compiler::Graph normalised = graphOf(setupQkNormRope, kHalf);
  EXPECT_EQ(labelOf(normalised, randomInputs(normalised, sizes)), "2 x rows, held");
  EXPECT_REFUSAL(
      "axis 'dim' (7) cannot be cut into 'pair' (3) + 'pair' (3)",
      runFused(plain, randomInputs(plain, {{1, 1, 1, 7}, {1, 1, 1, 7}, {1, 3}, {1, 3}})));
}

TEST(LlmFamilies, GroupNormKeepsItsInputsLayout) {
  const compiler::Graph graph = graphOf(setupGroupNorm, kHalf);
  for (const auto format : {c10::MemoryFormat::Contiguous, c10::MemoryFormat::ChannelsLast}) {
    Tensors inputs = randomInputs(graph, {{2, 320, 4, 8}, {320}, {320}});
    inputs[0] = inputs[0].contiguous(format);
    EXPECT_TRUE(matchesBothWays(graph, inputs, references::groupNorm));
    EXPECT_EQ(runFused(graph, inputs)[0].strides(), inputs[0].strides());
  }
}

TEST(LlmFamilies, SumsAndInferenceBatchNorm) {
  const at::Tensor x = randomTensor({3000, 8}, kHalf);
  EXPECT_TRUE(
      matchesReference(graphOf(setupReductionInner, kHalf), {x}, baselines::reductionInner));
  EXPECT_TRUE(
      matchesReference(graphOf(setupReductionOuter, kHalf), {x}, baselines::reductionOuter));
  const compiler::Graph graph = graphOf(setupBatchNormEval, kHalf);
  const Tensors inputs = randomInputs(graph, {{3, 10, 7, 7}, {10}, {10}, {10}, {10}});
  inputs[4].abs_();
  EXPECT_TRUE(matchesReference(graph, inputs, references::batchNormEval));
}

}  // namespace
}  // namespace nvfuser_bench
