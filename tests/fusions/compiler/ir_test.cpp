#include "base/text.h"
#include "fusions/batch_norm.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/ir/data_type.h"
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

TEST(Ir, PrintsEveryKindOfAttribute) {
  const Graph graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", DataType::Float, {"part", "i"});
    ops::stack(unbind(x, "part", 2), "part");
    position(renamed(x, "i", "j"), "j");
    count(x, x.axes());
    randomHalfwords(x);
    ops::mergeAxes(ops::splitAxis(x, "i", {{"a", 2}, "b"}), {"b", "a"}, "c");
    ops::concatenate(ops::slices(x, "i", {{"d", 1}, "e"}), {"d", "e"}, "i");
  });
  EXPECT_EQ(print(graph),
            "x_0: fp32[part, i] = input()\n"
            "select_1: fp32[i] = select(x_0) at part = 0\n"
            "select_2: fp32[i] = select(x_0) at part = 1\n"
            "stack_3: fp32[part, i] = stack(select_1, select_2) along part\n"
            "x_4: fp32[part, j] = rename(x_0) from i to j\n"
            "position_5: fp32[j] = position() along j\n"
            "count_6: fp32[] = count() over part, i\n"
            "random_7: fp32[part, i] = random() stream 7\n"
            "x_8: fp32[part, a, b] = split(x_0) as i = a x b\n"
            "merge_9: fp32[part, c] = merge(x_8) as c = b x a\n"
            "x_10: fp32[part, d] = slice(x_0) piece 0 of i = d + e\n"
            "x_11: fp32[part, e] = slice(x_0) piece 1 of i = d + e\n"
            "concatenate_12: fp32[part, i] = concatenate(x_10, x_11) as i = d + e\n");
}

TEST(Ir, ListsEveryDataTypeOfTheTable) {
  EXPECT_EQ(join(allDataTypes(), " ", [](DataType dtype) { return info(dtype).name; }),
            "fp32 fp16 bf16 bool int32 int64 e4m3 e5m2");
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

TEST(Ir, TheVerifierFindsAnotherOperatorsAttributes) {
  const Graph graph = graphOf(setupBatchNorm, DataType::Half);
  for (NodeId id = 0; id < graph.size(); ++id) {
    Graph broken = graph;
    broken.nodes[id].attributes = RandomStream{0};
    EXPECT_THROW(verify(broken), std::logic_error) << printNode(graph, id);
  }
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
