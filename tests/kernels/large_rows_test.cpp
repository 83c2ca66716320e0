// The schedules for what does not fit on chip: online sums, products in chunks, and transposes.
#include <ATen/ops/cross_entropy_loss.h>
#include <gmock/gmock.h>

#include <cmath>

#include "fusions/compiler/executor/executor.h"
#include "tests/support/kernel_test.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {
namespace {

using testing::HasSubstr;

compiler::Plan planOf(const compiler::Graph& graph, const Tensors& inputs) {
  return compiler::Executor(graph, testBackend()).planFor(inputs);
}

compiler::Graph logSumExpOver(const std::string& axis) {
  return graphOf([&](Fusion& fusion) {
    fusion.output("y", ops::logSumExp(fusion.input("x", kFloat, {"row", "column"}), {axis}));
  });
}

TEST(OnlineSums, FollowARisingMaximumAndKeepSpecialValues) {
  constexpr int64_t kLength = 1500;
  const at::Tensor x = randomTensor({8, kLength});
  const at::Tensor ramp = x.new_ones({kLength}).cumsum(0);
  x[0].add_(ramp);
  x[1].sub_(ramp);
  x[2].mul_(1e30);
  x[3].fill_(-INFINITY);
  x[4].slice(0, 0, kLength - 1).fill_(-INFINITY);
  x[5][700].fill_(INFINITY);
  x[6][3].fill_(NAN);
  x[7].sub_(1e4);
  const at::Tensor expected = x.to(c10::kDouble).logsumexp(1).to(c10::kFloat);
  for (const auto& [axis, input] : {std::pair("column", x), {"row", x.t().contiguous()}}) {
    const compiler::Graph graph = logSumExpOver(axis);
    EXPECT_EQ(planOf(graph, {input}).program->form, "online sums");
    EXPECT_TRUE(runFused(graph, {input})[0].allclose(expected, 1e-6, 1e-6, /*equal_nan=*/true));
  }
}

TEST(OnlineSums, ASoftmaxTakesOneOnlyWhereItsRowsAreNotHeld) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    fusion.output("y", softmax(x, {"column"}));
  });
  EXPECT_EQ(planOf(graph, {randomTensor({64, 512})}).program->form, "plain");
  const at::Tensor x = randomTensor({1, 500'001}).mul_(8);
  const compiler::Plan plan = planOf(graph, {x});
  EXPECT_EQ(plan.program->form, "online sums");
  EXPECT_EQ(plan.kernels.at(0).staged.stages.size(), 2);
  EXPECT_TRUE(
      runFused(graph, {x})[0].allclose(x.to(c10::kDouble).softmax(1).to(c10::kFloat), 2e-5, 0));
}

TEST(OnlineSums, CrossEntropyReadsItsLogitsOnceEachWay) {
  if (testEmulator() == nullptr) {
    GTEST_SKIP() << "only the emulator counts accesses";
  }
  const auto graph = graphOf([](Fusion& fusion) {
    const Value logits = fusion.input("logits", kHalf, {"row", "word"});
    const Value labels = fusion.input("labels", DataType::Int64, {"row"});
    fusion.output("loss", ops::crossEntropy(logits, "word", labels));
  });
  const at::Tensor logits = randomTensor({3, 20'000}, kHalf);
  const Operation backward(graph, /*isBackward=*/true);
  testEmulator()->startCounting();
  runFused(backward, withRandomGradients(backward, {logits, randomIndices({3}, 20'000)}));
  const int64_t labelled = 3 * logits.element_size();
  EXPECT_EQ(testEmulator()->trafficIn(logits.data_ptr(), logits.nbytes()).bytesRead,
            2 * logits.nbytes() + labelled);
  testEmulator()->stopCounting();
}

compiler::Graph lossOfProduct(bool returnsLogits) {
  return graphOf([=](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "hidden"});
    const Value weight = fusion.input("weight", kFloat, {"word", "hidden"});
    const Value labels = fusion.input("labels", DataType::Int64, {"row"});
    const Value logits = ops::inChunks(matmul(x, weight, {"row", "word"}));
    fusion.output("loss", ops::crossEntropy(logits, "word", labels));
    if (returnsLogits) {
      fusion.output("logits", logits);
    }
  });
}

TEST(Chunks, AProductAndItsUsersRunInChunksWithAShorterLastOne) {
  const compiler::Graph graph = lossOfProduct(false);
  const Tensors inputs{randomTensor({264, 8}), randomTensor({520, 8}), randomIndices({264}, 520)};
  EXPECT_TRUE(matchesBothWays(graph, inputs, [](const Tensors& x) {
    return Tensors{at::cross_entropy_loss(x[0].mm(x[1].t()), x[2])};
  }));
  EXPECT_THAT(labelOf(graph, inputs), HasSubstr("(in 2 chunks)"));
  const Operation backward(graph, /*isBackward=*/true);
  FusedVariant fused(backward, testBackend());
  fused.bind(withRandomGradients(backward, inputs));
  EXPECT_THAT(fused.label(), HasSubstr("(in 3 chunks)"));
}

TEST(Chunks, AProductThatMustBeStoredSaysSo) {
  const Tensors inputs{randomTensor({264, 8}), randomTensor({520, 8}), randomIndices({264}, 520)};
  EXPECT_THAT(labelOf(lossOfProduct(true), inputs),
              HasSubstr("(a product is stored whole: a value of its size is an output"));
}

// The gradient reads one input against the layout of the other.
TEST(Transposes, RaggedAndWholeTilesInAndOut) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"batch", "row", "column"});
    const Value bias = fusion.input("bias", kFloat, {"row"});
    fusion.output("y",
                  ops::contiguous(cast(tanh(x) + detach(bias), kHalf), {"batch", "column", "row"}));
  });
  for (const Shape& sizes : {Shape{2, 136, 72}, {1, 67, 523}}) {
    const Tensors inputs{randomTensor(sizes, kHalf), randomTensor({sizes[1]})};
    EXPECT_TRUE(matchesBothWays(graph, inputs));
    EXPECT_EQ(labelOf(graph, inputs), "transposing tiles");
    EXPECT_TRUE(runFused(graph, inputs)[0].is_contiguous());
  }
}

}  // namespace
}  // namespace nvfuser_bench
