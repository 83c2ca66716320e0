// Matrix products and views.
#include <gmock/gmock.h>

#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

using testing::Each;
using testing::ElementsAre;

compiler::Graph linearGelu(DataType dtype) {
  return graphOf([&](Fusion& fusion) {
    const Value x = fusion.input("x", dtype, {"row", "in"});
    const Value weight = fusion.input("weight", dtype, {"out", "in"});
    const Value bias = fusion.input("bias", dtype, {"out"});
    fusion.output("y", cast(gelu(matmul(x, weight, bias, {"row", "out"})), dtype));
  });
}

Tensors linearInputs(int64_t rows, int64_t in, int64_t out, DataType dtype = kFloat) {
  return {randomTensor({rows, in}, dtype), randomTensor({out, in}, dtype).div_(std::sqrt(in + 1)),
          randomTensor({out}, dtype)};
}

TEST(Products, ASmallResultOfTheLibraryIsAccurateOverManyTerms) {
  if (testsCudaSource()) {
    GTEST_SKIP() << "for the CPU";
  }
  // The operands disagree about the order of the summed axes, which only the library can take.
  const auto graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", kFloat, {"row", "i", "j"});
    const Value b = fusion.input("b", kFloat, {"j", "i", "out"});
    fusion.output("y", matmul(a, b, fusion.input("bias", kFloat, {"out"}), {"row", "out"}));
  });
  const Tensors x{randomTensor({2, 160, 160}).fill_(0.1), randomTensor({160, 160, 3}).fill_(1),
                  randomTensor({3}).fill_(7)};
  EXPECT_EQ(labelOf(graph, x), "product (ATen)");
  EXPECT_THAT(valuesOf(runFused(graph, x)[0]), Each(testing::FloatNear(2567, 0.01)));
}

TEST(Products, AnEpilogueIsFusedOnTheCpu) {
  EXPECT_EQ(labelOf(linearGelu(kFloat), linearInputs(203, 301, 70)),
            testsCudaSource() ? "product (cuBLAS) + pointwise" : "tiled product");
  EXPECT_TRUE(matchesBothWays(linearGelu(kFloat), linearInputs(203, 301, 70)));
  EXPECT_TRUE(matchesBothWays(linearGelu(DataType::Half), linearInputs(9, 33, 70, DataType::Half)));
}

TEST(Products, SeveralTilesEachWay) {
  if (testsCudaSource()) {
    GTEST_SKIP() << "for the CPU's own product";
  }
  EXPECT_TRUE(matchesReference(linearGelu(kFloat), linearInputs(1061, 3, 1030)));
  for (int64_t rows = 2; rows < 16; ++rows) {
    EXPECT_TRUE(matchesReference(linearGelu(kFloat), linearInputs(rows, 17, 65))) << rows;
  }
}

// Some processors take two terms at a time, from neighbours in a row or in a column.
TEST(Products, Bf16WithOddDepthsInEveryLayout) {
  if (testsCudaSource()) {
    GTEST_SKIP() << "for the CPU's own product";
  }
  constexpr DataType kType = DataType::BFloat16;
  for (const int64_t depth : {33, 64, 97, 577}) {
    EXPECT_TRUE(matchesBothWays(linearGelu(kType), linearInputs(depth, depth, 67, kType))) << depth;
  }
  Tensors spaced = linearInputs(9, 140, 70, kType);
  spaced[0] = spaced[0].slice(1, 0, 140, 2);
  spaced[1] = spaced[1].slice(1, 1, 140, 2);
  EXPECT_TRUE(matchesReference(linearGelu(kType), spaced));
}

TEST(Products, NothingToSumOrNoRows) {
  const Tensors empty = linearInputs(3, 0, 70);
  empty[2].fill_(10);
  EXPECT_THAT(valuesOf(runFused(linearGelu(kFloat), empty)[0]), Each(10));
  const Operation backward(linearGelu(kFloat), /*isBackward=*/true);
  const Tensors gradients =
      runFused(backward, withRandomGradients(backward, linearInputs(0, 301, 70)));
  EXPECT_THAT(valuesOf(gradients[1]), Each(0));
}

TEST(Products, BatchesAndAxesThatAreUnevenlySpaced) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", kFloat, {"row", "batch", "outer", "inner"});
    const Value b = fusion.input("b", kFloat, {"batch", "outer", "inner", "column"});
    fusion.output("y", matmul(a, b, {"column", "batch", "row"}));
  });
  const at::Tensor b = randomTensor({3, 4, 5, 7});
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({6, 3, 4, 5}), b}));
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({6, 3, 4, 8}).slice(3, 0, 5), b}));
}

TEST(Views, ATensorMeetsItself) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const auto parts = unbind(fusion.input("x", kFloat, {"row", "part"}), "part", 3);
    fusion.output(
        "y", broadcast(parts[0] * renamed(parts[2], "row", "other") + position(parts[0], "row"),
                       {"row", "other"}));
  });
  const at::Tensor x = tensorOf({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_THAT(valuesOf(runFused(graph, {x})[0]), ElementsAre(3, 6, 13, 25));
  EXPECT_TRUE(matchesBothWays(graph, {x}));
  EXPECT_REFUSAL("part", runFused(graph, {randomTensor({2, 4})}));
}

}  // namespace
}  // namespace nvfuser_bench
