#include "fusions/batch_norm.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/ir/printer.h"
#include "fusions/compiler/ir/verifier.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"

namespace nvfuser_bench::compiler {
namespace {

TEST(Ir, PrintsOneLinePerNode) {
  const Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Half, {"row", "column"});
    fusion.output("y", (sum(x, {"column"}) * 2).named("doubled"));
  });
  EXPECT_EQ(print(graph),
            "x_0: fp16[row, column] = input()\n"
            "sum_1: fp32[row] = sum(x_0) over column\n"
            "constant_2: fp32[] = constant(2)\n"
            "doubled_3: fp32[row] = mul(sum_1, constant_2)\n"
            "output y = doubled_3\n");
}

TEST(Ir, NamesTheMistakeInASetupFunction) {
  Fusion fusion;
  const Value x = fusion.input("x", DataType::Float, {"row", "column"});
  EXPECT_REFUSAL("already has", fusion.input("x", DataType::Float, {}));
  EXPECT_REFUSAL("repeats an axis", fusion.input("y", DataType::Float, {"row", "row"}));
  EXPECT_REFUSAL("lower-case letter", fusion.output("y); exit(1", x));
  EXPECT_REFUSAL("sum: needs one or more of the axes", sum(x, {"depth"}));
  EXPECT_REFUSAL("no input has the axis 'depth'", broadcast(x, {"row", "column", "depth"}));
  EXPECT_REFUSAL("only an input", update(x + 1, x));
  EXPECT_REFUSAL("its new value has [row]", update(x, sum(x, {"column"})));
  EXPECT_REFUSAL("two different fusions", x + Fusion().input("x", DataType::Float, {}));
}

TEST(Ir, NamesTheMistakeInAProductOrView) {
  Fusion fusion;
  const Value a = fusion.input("a", DataType::Half, {"row", "depth"});
  const Value b = fusion.input("b", DataType::Float, {"depth", "column"});
  EXPECT_EQ(matmul(a, b, {"row", "column"}).dtype(), DataType::Half);
  EXPECT_REFUSAL("both need every axis that the result lacks", matmul(a, b, {"row"}));
  EXPECT_REFUSAL("the bias needs", matmul(a, b, a, {"row", "column"}));
  EXPECT_REFUSAL("fp16 with bf16", matmul(a, cast(b, DataType::BFloat16), {"row", "column"}));
  EXPECT_REFUSAL("already has the axis 'depth'", renamed(a, "row", "depth"));
  EXPECT_REFUSAL("'part' is none of the axes", unbind(a, "part", 2));
}

TEST(Ir, TheVerifierFindsABrokenGraph) {
  Graph graph = graphOf(setupBatchNorm, DataType::Half);
  EXPECT_NO_THROW(verify(graph));
  graph.nodes.back().axes.pop_back();
  EXPECT_THROW(verify(graph), std::logic_error);
}

TEST(Ir, BytesAreEachInputAndResultOnce) {
  const Graph graph = graphOf(setupBatchNorm, DataType::Half);
  const Cost cost = costOf(graph, Extents(graph, {{2, 3, 5, 5}, {3}, {3}, {3}, {3}}));
  EXPECT_EQ(cost.bytesRead, 150 * 2 + 4 * 3 * 4);
  EXPECT_EQ(cost.bytesWritten, 150 * 2 + 2 * 3 * 4);
}

TEST(Ir, RefusesSizesWhoseProductWouldOverflow) {
  const Graph graph = graphOf(setupBatchNorm, DataType::Half);
  const int64_t huge = int64_t{1} << 32;
  EXPECT_REFUSAL("2^48", Extents(graph, {{2, 3, huge, huge}, {3}, {3}, {3}, {3}}));
}

}  // namespace
}  // namespace nvfuser_bench::compiler
