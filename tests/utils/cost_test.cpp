// Tests what the values of integer inputs mean for a case's cost, and for whether it may run.
#include <gmock/gmock.h>

#include <set>

#include "fusions/cross_entropy.h"
#include "fusions/lookup.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/operation/input_pool.h"
#include "utils/operation/needed_cost.h"

namespace nvfuser_bench {
namespace {

Operation paddedAverage(bool alsoSumsAllValues = false) {
  return Operation(graphOf([&](Fusion& fusion) {
    const Value scores = fusion.input("scores", DataType::Float, {"batch", "key"});
    const Value values = fusion.input("values", DataType::Float, scores.axes());
    const Value lengths = fusion.input("lengths", DataType::Int32, {"batch"});
    const Value y = sum(softmax(ops::padded(scores, "key", lengths), {"key"}) * values, {"key"});
    fusion.output("y", alsoSumsAllValues ? y + sum(values, {"key"}) : y);
  }));
}

std::vector<Input> withLengths(int64_t low, int64_t end) {
  return {normal({2, 1000}), normal({2, 1000}), Input::integers({2}, low, end)};
}

TEST(NeededCost, CountsTheDistinctRowsThatTheTimedIdsName) {
  const Operation operation(graphOf(setupEmbedding, DataType::Half));
  const std::vector<Input> inputs{normal({1000, 8}), Input::zipf({300}, 1000)};
  const at::Tensor ids = InputPool(c10::kCPU).make(operation, inputs)[1];
  const std::set<int64_t> distinct(ids.data_ptr<int64_t>(), ids.data_ptr<int64_t>() + 300);
  ASSERT_LT(distinct.size(), 250);
  EXPECT_EQ(neededCost(operation, inputs).bytesRead, distinct.size() * 16 + 300 * sizeof(int64_t));
  EXPECT_EQ(neededCost(operation, inputs).bytesWritten, 300 * 16);
}

TEST(NeededCost, CountsEachPartOfATableAndNoIgnoredIndex) {
  const Operation operation(graphOf([](Fusion& fusion) {
    const Value table = fusion.input("table", DataType::Float, {"batch", "word"});
    const Value ids = fusion.input("ids", DataType::Int32, {"row", "batch"});
    fusion.output("y", ops::gather(table, "word", ids, /*ignored=*/-1));
  }));
  const std::vector<Input> inputs{normal({3, 100}), Input::integers({50, 3}, -1, 2)};
  EXPECT_EQ(neededCost(operation, inputs).bytesRead, (3 * 2 + 150) * 4);
}

TEST(NeededCost, CountsAllOfATableThatSomethingElseReads) {
  const std::vector<Input> inputs{normal({4, 100}), Input::integers({4}, 0, 100)};
  EXPECT_EQ(neededCost(Operation(graphOf(setupCrossEntropy, DataType::Float)), inputs).bytesRead,
            1600 + 32);
}

TEST(NeededCost, TakesTooManyIdsToDrawAsDistinct) {
  constexpr int64_t kIds = int64_t{1} << 40;
  const std::vector<Input> inputs{normal({4 * kIds, 1}), Input::zipf({kIds}, 4 * kIds)};
  EXPECT_EQ(neededCost(Operation(graphOf(setupEmbedding, DataType::Float)), inputs).bytesRead,
            kIds * (4 + 8));
}

TEST(NeededCost, CountsKeysUpToTheirLengthsUnlessAResultSeesTheRest) {
  const compiler::Cost quarter = neededCost(paddedAverage(), withLengths(250, 251));
  EXPECT_EQ(quarter.bytesRead, 2 * 2 * 250 * 4 + 8);
  EXPECT_NEAR(quarter.flops / neededCost(paddedAverage(), withLengths(1000, 1001)).flops, 0.25,
              0.1);
  EXPECT_EQ(neededCost(paddedAverage(true), withLengths(250, 251)).bytesRead, 2 * 2 * 1000 * 4 + 8);
}

TEST(NeededCost, LeavesOutAProductThatTheBackwardPassRepeats) {
  const std::vector<Input> inputs{normal({64, 512}), normal({128, 512}),
                                  Input::integers({64}, 0, 128)};
  const compiler::Graph graph = graphOf(setupLinearCrossEntropy, DataType::Float);
  constexpr double kProduct = 2 * 64 * 512 * 128;
  EXPECT_NEAR(neededCost(Operation(graph), inputs).flops / kProduct, 1, 0.05);
  EXPECT_NEAR(neededCost(Operation(graph, /*isBackward=*/true), inputs).flops / kProduct, 2, 0.05);
}

TEST(IndexRanges, RefuseAGeneratorThatCouldLeaveThem) {
  const compiler::Graph loss = graphOf(setupCrossEntropy, DataType::Float);
  const auto withLabels = [&](const Input& labels) { extentsOf(loss, {normal({10, 7}), labels}); };
  withLabels(Input::integers({10}, 0, 7).withShare(0.5, -100));
  EXPECT_REFUSAL("'labels' can hold 7, which is no valid index along axis 'word' of size 7",
                 withLabels(Input::zipf({10}, 8)));
  EXPECT_REFUSAL("can hold 9,", withLabels(Input::permutation({10})));
  EXPECT_REFUSAL("can hold -99,", withLabels(Input::integers({10}, -100, 7)));
  EXPECT_REFUSAL("can hold -1,", withLabels(Input::integers({10}, 0, 7).withShare(0.5, -1)));

  extentsOf(paddedAverage().fusion, withLengths(0, 1001));
  EXPECT_REFUSAL("1001, which is no valid length",
                 extentsOf(paddedAverage().fusion, withLengths(0, 1002)));
}

}  // namespace
}  // namespace nvfuser_bench
