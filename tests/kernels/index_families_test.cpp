// The families that take integer inputs, and the transpose, against their references.
#include <gmock/gmock.h>

#include "baselines/cross_entropy.h"
#include "baselines/lookup.h"
#include "baselines/transpose.h"
#include "fusions/cross_entropy.h"
#include "fusions/lookup.h"
#include "fusions/transpose.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

at::Tensor idsOf(const std::vector<float>& values) {
  return tensorOf(values, {std::ssize(values)}, DataType::Int64);
}

// Where PyTorch defines the result, its own operator is the reference.
TEST(IndexFamilies, CrossEntropyGivesWhatPyTorchGives) {
  const compiler::Graph graph = graphOf(setupCrossEntropy, kFloat);
  const at::Tensor logits = randomTensor({5, 1003}).mul(3);
  const at::Tensor labels = idsOf({0, 1002, -100, 7, 7});
  EXPECT_TRUE(matchesBothWays(graph, {logits, labels}, references::crossEntropy));
  EXPECT_TRUE(matchesBothWays(graph, {logits, labels}, baselines::crossEntropy));

  const Tensors allIgnored{logits, idsOf({-100, -100, -100, -100, -100})};
  EXPECT_THAT(valuesOf(runFused(graph, allIgnored)[0]), testing::ElementsAre(testing::IsNan()));
  EXPECT_TRUE(matchesBothWays(graph, allIgnored, baselines::crossEntropy));
  EXPECT_TRUE(matchesBothWays(graph, allIgnored, references::crossEntropy));

  const Tensors oneWord{randomTensor({3, 1}), idsOf({0, -100, 0})};
  EXPECT_TRUE(matchesBothWays(graph, oneWord, baselines::crossEntropy));
}

TEST(IndexFamilies, LinearCrossEntropy) {
  const Tensors inputs{randomTensor({6, 32}, kHalf), randomTensor({200, 32}, kHalf).mul(0.25),
                       idsOf({199, -100, 0, 31, 31, 64})};
  EXPECT_TRUE(matchesBothWays(graphOf(setupLinearCrossEntropy, kHalf), inputs,
                              references::linearCrossEntropy));
}

TEST(IndexFamilies, EmbeddingAddsTheGradientsOfRepeatedIds) {
  const compiler::Graph graph = graphOf(setupEmbedding, DataType::BFloat16);
  const Tensors inputs{randomTensor({11, 72}, DataType::BFloat16), idsOf({3, 10, 3, 0, 3, 3, 10})};
  EXPECT_TRUE(matchesBothWays(graph, inputs, references::embedding));
  EXPECT_TRUE(matchesBothWays(graph, inputs, baselines::embedding));
  const Tensors oneWord{randomTensor({1, 72}, DataType::BFloat16), idsOf({0, 0, 0, 0, 0, 0, 0})};
  EXPECT_TRUE(matchesBothWays(graph, oneWord, baselines::embedding));
}

TEST(IndexFamilies, MoeCombine) {
  const Tensors inputs{randomTensor({6, 136}, kHalf), idsOf({4, 0, 5, 2, 1, 3}).view({3, 2}),
                       randomTensor({3, 2}, kHalf)};
  EXPECT_TRUE(matchesBothWays(graphOf(setupMoeCombine, kHalf), inputs, references::moeCombine));
}

// The check refuses a result that is not contiguous.
TEST(IndexFamilies, Transpose) {
  const Tensors inputs{randomTensor({2, 67, 131}, kHalf), randomTensor({2, 67, 131}, kHalf)};
  EXPECT_TRUE(matchesReference(graphOf(setupTranspose, kHalf), inputs, baselines::transpose));
}

}  // namespace
}  // namespace nvfuser_bench
