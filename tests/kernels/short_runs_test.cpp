// The CPU's schedules for runs that are too short to fill its vectors.
#include <gmock/gmock.h>

#include "baselines/group_norm.h"
#include "fusions/compiler/executor/executor.h"
#include "fusions/group_norm.h"
#include "fusions/rope.h"
#include "nvfuser_bench/ops.h"
#include "tests/support/kernel_test.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {
namespace {

using testing::HasSubstr;
using testing::Not;

class ShortRuns : public testing::Test {
 protected:
  void SetUp() override {
    if (testsCudaSource()) {
      GTEST_SKIP() << "for the CPU";
    }
  }

  static std::string sourceOf(const compiler::Graph& graph, const Tensors& inputs) {
    return compiler::Executor(graph, testBackend()).planFor(inputs).kernels.back().source;
  }

  static std::string backwardLabelOf(const compiler::Graph& graph, const Tensors& inputs) {
    const Operation backward(graph, /*isBackward=*/true);
    FusedVariant fused(backward, testBackend());
    fused.bind(withRandomGradients(backward, inputs));
    return fused.label();
  }
};

// Subtracting a maximum is exact in float32, so every bit is known.
TEST_F(ShortRuns, RowsOfEveryLengthAreTransposedExactly) {
  for (const DataType dtype : {kFloat, kHalf}) {
    const compiler::Graph graph = graphOf([&](Fusion& fusion) {
      const Value x = fusion.input("x", dtype, {"row", "column"});
      fusion.output("y", cast(x - max(x, {"column"}), dtype));
    });
    compiler::Executor executor(graph, testBackend());
    for (int64_t length = 2; length < 64; ++length) {
      for (const auto& [rows, gap] : {std::pair(6001, 0), {32, 0}, {35, 0}, {99, 1}, {64, 70}}) {
        const at::Tensor x = randomTensor({rows, length + gap}, dtype).narrow(1, gap, length);
        const at::Tensor wide = x.to(c10::kFloat);
        const bool isPacked = gap == 0 && 8 % length == 0;
        EXPECT_THAT(executor.planFor({x}).label(), HasSubstr(isPacked ? "packed" : "transposed"));
        EXPECT_TRUE(executor.run({x})[0].equal(wide.sub(wide.amax(1, true)).to(x.scalar_type())))
            << rows << " rows of " << length << " with gaps of " << gap;
      }
    }
  }
}

TEST_F(ShortRuns, ATransposeMayHaveAShortAxisOnEitherSide) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"batch", "row", "column"});
    fusion.output("y", ops::contiguous(x, {"batch", "column", "row"}));
  });
  for (const Shape& sizes : {Shape{7, 1001, 3}, {7, 9, 224}, {3, 33, 15}}) {
    const at::Tensor x = randomTensor(sizes, kHalf);
    EXPECT_THAT(sourceOf(graph, {x}), HasSubstr("TransposedRows"));
    EXPECT_TRUE(runFused(graph, {x})[0].equal(x.transpose(1, 2)));
  }
}

// The first value is the pivot of a variance, and here it is far from the others.
TEST_F(ShortRuns, ATransposedVarianceSurvivesAnOutlier) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    fusion.output("variance", meanAndVariance(x, {"column"}).variance);
  });
  const at::Tensor x = randomTensor({100, 127}).add_(1000);
  x.select(1, 0).add_(300);
  EXPECT_EQ(labelOf(graph, {x}), "transposed rows");
  const at::Tensor expected = x.to(c10::kDouble).var({1}, /*unbiased=*/false);
  EXPECT_LT(runFused(graph, {x})[0].div(expected).sub(1).abs().max().item<double>(), 1e-5);
}

TEST_F(ShortRuns, NarrowColumnsAreJoinedWhateverTheNumberOfRows) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const auto [average, variance] = meanAndVariance(x, {"row"});
    fusion.output("y", (x - average) * rsqrt(variance) + max(x, {"row"}));
  });
  for (const Shape& sizes : {Shape{257, 3}, {287, 5}, {1001, 24}, {40'009, 7}}) {
    const at::Tensor x = randomTensor(sizes).sub_(20);  // An empty lane's 0 would be the maximum.
    EXPECT_THAT(sourceOf(graph, {x}), HasSubstr("kHasSpareRuns = 1"));
    EXPECT_TRUE(matchesReference(graph, {x})) << x.sizes();
  }
}

TEST_F(ShortRuns, JoinedColumnsMayBeLookedUp) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value tables = fusion.input("tables", kFloat, {"table", "row", "column"});
    const Value choice = fusion.input("choice", DataType::Int64, {"batch"});
    fusion.output("y", sum(ops::gather(tables, "table", choice), {"row"}));
  });
  const Tensors inputs{randomTensor({3, 287, 5}), integersOf({2, 0}, {2})};
  EXPECT_THAT(sourceOf(graph, inputs), HasSubstr("kHasSpareRuns = 1"));
  EXPECT_TRUE(matchesReference(graph, inputs));
}

TEST_F(ShortRuns, AGroupNormSumsItsChannelsOnTheWay) {
  const compiler::Graph graph = graphOf(setupGroupNorm, kFloat);
  const auto inputsOf = [](const Shape& sizes, c10::MemoryFormat format) {
    return Tensors{randomTensor(sizes).contiguous(format), randomTensor({sizes[1]}),
                   randomTensor({sizes[1]})};
  };
  for (const auto format : {c10::MemoryFormat::Contiguous, c10::MemoryFormat::ChannelsLast}) {
    for (const Shape& sizes :
         {Shape{12, 96, 5, 5}, {12, 32, 9, 9}, {12, 64, 47, 47}, {4, 2048, 4, 4}}) {
      const Tensors inputs = inputsOf(sizes, format);
      EXPECT_THAT(backwardLabelOf(graph, inputs), HasSubstr("inner sums"));
      EXPECT_TRUE(matchesBothWays(graph, inputs, references::groupNorm)) << inputs[0].sizes();
    }
  }
  // One image's bands are split among the workers, which would each have a part of every sum.
  const Tensors one = inputsOf({1, 64, 40, 40}, c10::MemoryFormat::ChannelsLast);
  EXPECT_THAT(backwardLabelOf(graph, one), Not(HasSubstr("inner sums")));
  EXPECT_TRUE(matchesBothWays(graph, one, references::groupNorm));
}

TEST_F(ShortRuns, ColumnSumsJoinTheirRowsAlthoughTheyAreConcatenated) {
  const compiler::Graph graph = graphOf(setupQkNormRope, kFloat);
  const Tensors inputs{randomTensor({2, 40, 3, 64}), randomTensor({2, 40, 2, 64}),
                       randomTensor({40, 32}),       randomTensor({40, 32}),
                       randomTensor({64}),           randomTensor({64})};
  EXPECT_THAT(backwardLabelOf(graph, inputs), HasSubstr("2 x rows and columns"));
  EXPECT_TRUE(matchesBothWays(graph, inputs));
}

}  // namespace
}  // namespace nvfuser_bench
