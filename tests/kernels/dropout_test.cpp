#include <ATen/core/PhiloxRNGEngine.h>
#include <gmock/gmock.h>

#include "fusions/compiler/executor/executor.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

compiler::Graph dropoutGraph(double p) {
  return graphOf([&](Fusion& fusion) {
    fusion.output("y", dropout(fusion.input("x", DataType::Float, {"row", "column"}), p));
  });
}

at::Tensor maskOf(const at::Tensor& x, std::optional<compiler::Seed> seed) {
  return compiler::Executor(dropoutGraph(0.5), testBackend()).run({x}, seed)[0].ne(0);
}

TEST(Dropout, GivesZeroOrTwiceAStridedInputAndTheSameMaskBackwards) {
  const at::Tensor x = randomTensor({90, 60}).t().slice(1, 0, 90, 2);
  const at::Tensor dy = randomTensor(x.sizes());
  reseed(5);
  const at::Tensor y = runFused(dropoutGraph(0.5), {x})[0];
  EXPECT_TRUE(y.equal(x.mul(2).mul(y.ne(0))));
  EXPECT_NEAR(y.ne(0).sum().item<double>(), 1350, 150);
  reseed(5);
  EXPECT_TRUE(
      runFused(Operation(dropoutGraph(0.5), true), {x, dy})[0].equal(dy.mul(2).mul(y.ne(0))));
}

TEST(Dropout, DropsInfinitiesAndNansToZeroBothWays) {
  for (const double p : {0.1, 1.0}) {
    const at::Tensor ones = randomTensor({8, 125}).fill_(1);
    reseed(5);
    const at::Tensor dropped = runFused(dropoutGraph(p), {ones})[0].eq(0);
    EXPECT_NEAR(dropped.sum().item<double>(), 1000 * p, 50);
    for (const float special : {INFINITY, -INFINITY, NAN}) {
      const at::Tensor x = ones.mul(special);
      const auto isRight = [&](const at::Tensor& y) {
        return y.allclose(x.masked_fill(dropped, 0), 0, 0, /*equal_nan=*/true);
      };
      reseed(5);
      EXPECT_TRUE(isRight(runFused(dropoutGraph(p), {x})[0])) << special;
      reseed(5);
      EXPECT_TRUE(isRight(runFused(Operation(dropoutGraph(p), true), {ones, x})[0])) << special;
    }
  }
}

TEST(Dropout, HasNoPeriodAndDiffersBetweenCalls) {
  const at::Tensor x = randomTensor({1, 1 << 14});
  const at::Tensor mask = maskOf(x, std::nullopt);
  const auto agreement = [&](const at::Tensor& other) {
    return mask.eq(other).sum().item<double>() / (1 << 14);
  };
  EXPECT_NEAR(agreement(maskOf(x, std::nullopt)), 0.5, 0.03);
  for (int64_t shift = 1; shift <= 1 << 13; shift += shift < 64 ? 1 : shift) {
    EXPECT_NEAR(agreement(mask.roll(shift, 1)), 0.5, 0.03) << shift;
  }
}

TEST(Dropout, TwoInOneFusionHaveTheirOwnMasks) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"i"});
    fusion.output("y", dropout(x, 0.5) - dropout(x, 0.5));
  });
  EXPECT_NEAR(runFused(graph, {randomTensor({4000})})[0].ne(0).sum().item<double>(), 2000, 200);
}

// LibTorch's generator is the independent witness. The graph's first stream adds 2^64 / phi.
TEST(Dropout, IsPhiloxOfTheLogicalElementInEveryLayout) {
  constexpr compiler::Seed kSeed = 0x0123456789abcdef;
  at::Philox4_32 philox(kSeed + 0x9e3779b97f4a7c15);
  std::vector<float> expected;
  while (expected.size() < 40 * 77) {
    const uint32_t word = philox(/*n_rounds=*/7);
    expected.insert(expected.end(), {1.0F * (word >> 15 & 1), 1.0F * (word >> 31)});
  }
  for (const at::Tensor& x :
       {randomTensor({40, 77}), randomTensor({77, 40}).t(), randomTensor({40, 80}).slice(1, 3)}) {
    EXPECT_EQ(valuesOf(maskOf(x, kSeed)), expected);
  }
  EXPECT_EQ(valuesOf(maskOf(randomTensor({5, 616}).t(), kSeed)), expected);
}

TEST(Dropout, TakesTheEndsOfItsRangeAndNothingBeyond) {
  const at::Tensor x = randomTensor({10, 100});
  EXPECT_TRUE(runFused(dropoutGraph(0), {x})[0].equal(x));
  EXPECT_THAT(valuesOf(runFused(dropoutGraph(1), {x})[0]), testing::Each(0));
  for (const double p : {-0.1, 1.1, double{NAN}}) {
    EXPECT_REFUSAL("from 0 to 1", dropoutGraph(p));
  }
}

}  // namespace
}  // namespace nvfuser_bench
