#include "fusions/compiler/pipeline/pass_dump.h"

#include <gmock/gmock.h>

#include <numeric>

#include "base/files.h"
#include "fusions/layer_norm.h"
#include "fusions/softmax.h"
#include "fusions/transformer.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class PassDump : public testing::Test {
 protected:
  static Plan planDense(const Programs& programs, const std::vector<Sizes>& sizes,
                        const Target& target = CpuDescription{2, 1 << 20, 32 << 20}) {
    const auto dense = [](const Sizes& each) {
      std::vector<int> order(each.size());
      std::iota(order.begin(), order.end(), 0);
      return denseLayout(each, order);
    };
    return plan(programs, mapped(sizes, dense), target);
  }

  // The file without the comment that it starts with.
  std::string read(const char* name) const {
    const std::string text = readFile(folder / name);
    EXPECT_THAT(text, testing::StartsWith("# "));
    return text.substr(text.find("\n\n") + 2);
  }

  TemporaryDirectory parent;
  std::filesystem::path folder = parent.path() / "fusion.passes";
};

TEST_F(PassDump, FollowsAFusionThroughEveryPass) {
  const Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"batch", "row", "column"});
    const Value total = sum(x, {"column"});
    sqrt(x);
    fusion.output("y", x * total + x);
  });
  dumpPasses(planDense(lower(graph), {{2, 3, 64}}), folder);
  EXPECT_THAT(read("1_fusion.ir"), HasSubstr("sqrt(x_0)"));
  EXPECT_FALSE(std::filesystem::exists(folder / "2_differentiate.ir"));
  EXPECT_THAT(read("3_simplify.ir"), AllOf(Not(HasSubstr("sqrt")), HasSubstr("add(mul_2, x_0)")));
  EXPECT_THAT(read("4_contract.ir"),
              AllOf(Not(HasSubstr("mul")), HasSubstr("fma(x_0, sum_1, x_0)")));
  EXPECT_EQ(read("5_partial_sums.ir"), read("4_contract.ir"));
  EXPECT_EQ(read("6_segment.txt"), R"(buffers
  x: fp32[batch, row, column], input
  y: fp32[batch, row, column], output

kernel 0: fused_rows_y
  reduces [column] of [batch, row, column]
    load x_0 from x
    sum_1: fp32[batch, row] = sum(x_0) over column
    fma_2: fp32[batch, row, column] = fma(x_0, sum_1, x_0)
    store fma_2 to y
)");
  EXPECT_EQ(read("7_stages.txt"), R"(kernel 0: fused_rows_y
  a slice spans [column] of [batch, row, column]
  stage 0, for each element
    load x_0 from x
    accumulate the sum of x_0
  stage 1, once for each slice
    sum_1: fp32[batch, row] = sum(x_0) over column
  stage 1, for each element
    load x_0 from x
    fma_2: fp32[batch, row, column] = fma(x_0, sum_1, x_0)
    store fma_2 to y
)");
  EXPECT_EQ(read("8_loops.txt"), R"(buffers
  x: fp32[batch, row, column], sizes [2, 3, 64], strides [192, 64, 1]
  y: fp32[batch, row, column], sizes [2, 3, 64], strides [192, 64, 1]

kernel 0: fused_rows_y
  across slices: extent 6, strides x 64, y 64
  within a slice: extent 64, strides x 1, y 1
)");
}

TEST_F(PassDump, ShowsBothGraphsOfABackwardPassAndItsPartialSums) {
  const Programs programs = lowerBackward(differentiate(graphOf(setupLayerNorm, DataType::Half)));
  dumpPasses(planDense(programs, {{8192, 1024}, {1024}, {8192}, {8192}, {8192, 1024}}), folder);
  EXPECT_THAT(read("1_fusion.ir"), AllOf(HasSubstr("output y"), HasSubstr("output saved_mean")));
  EXPECT_THAT(read("2_differentiate.ir"), HasSubstr("output grad_weight"));
  EXPECT_THAT(read("4_contract.ir"), Not(HasSubstr("partial_sum")));
  EXPECT_THAT(read("5_partial_sums.ir"), HasSubstr("= partial_sum("));
  EXPECT_THAT(read("6_segment.txt"), AllOf(HasSubstr(", temporary"), HasSubstr("kernel 1")));
  EXPECT_THAT(read("7_stages.txt"), ContainsRegex("add grad_y_[0-9]+ to partial_sum"));
}

TEST_F(PassDump, ShowsWhatAStageKeepsForALaterOne) {
  dumpPasses(planDense(lower(graphOf(setupSoftmaxInner, DataType::Float)), {{64, 256}}), folder);
  EXPECT_THAT(read("7_stages.txt"), HasSubstr("take exp_3 as stage 1 kept it on chip"));
}

TEST_F(PassDump, ShowsProductsViewsAndAttention) {
  const Programs programs =
      lower(graphOf([](Fusion& fusion) { setupSelfAttention(fusion, DataType::Half, {}); }));
  const std::vector<Sizes> sizes{{100, 2, 128}, {3, 2, 64, 128}, {3, 2, 64}, {128, 2, 64}, {128}};
  dumpPasses(planDense(programs, sizes), folder);
  EXPECT_THAT(read("6_segment.txt"), AllOf(ContainsRegex("view of qkv_[0-9]+ at qkv = 2"),
                                           HasSubstr("forward attention of 'query' over 'key'")));
  EXPECT_THAT(read("8_loops.txt"),
              AllOf(HasSubstr("columns: extent 384"), HasSubstr("keys: extent 100")));
  dumpPasses(planDense(programs, sizes, describeArchitecture("sm_90")), folder);
  EXPECT_THAT(read("8_loops.txt"),
              AllOf(HasSubstr("product (cuBLAS)\n  batch [], rows [query, batch], columns [qkv"),
                    HasSubstr("head size of v: extent 64")));
}

TEST_F(PassDump, RefusesAFolderThatCannotBeMade) {
  writeFile(folder, "a file is in the way");
  const Plan planned = planDense(lower(graphOf(setupSoftmaxInner, DataType::Float)), {{4, 64}});
  EXPECT_REFUSAL("cannot create", dumpPasses(planned, folder));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
