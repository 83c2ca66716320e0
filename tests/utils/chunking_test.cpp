// Tests where the check cuts a large case, and that the chunks give the whole case's results.
#include <gmock/gmock.h>

#include "baselines/cross_entropy.h"
#include "baselines/lookup.h"
#include "baselines/transpose.h"
#include "fusions/cross_entropy.h"
#include "fusions/lookup.h"
#include "fusions/transpose.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/check/checker.h"
#include "utils/operation/binding.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

// A case whose check takes chunks of about 40 elements, with the results of its own reference.
struct CutCase {
  static constexpr int64_t kElements = 40;

  Chunking chunking() const {
    return chunkingOf(operation, extentsOf(operation.fusion, descriptions), kElements);
  }

  Tensors rightResults() const { return bindLibTorch(operation, forward, inputs).call(); }

  std::string mismatchOf(const Tensors& results, const std::optional<SecondPass>& pass = {}) const {
    return Checker(operation, inputs).judge({results}, forward, kElements, pass)[0].mismatch;
  }

  Operation operation;
  std::vector<Input> descriptions;
  Implementation forward;
  Tensors inputs = InputPool(c10::kCPU).make(operation, descriptions);
};

CutCase groupedScale(const ops::NewAxis& outer, bool isBackward) {
  const auto setup = [&](Fusion& fusion) {
    const Value q = fusion.input("q", DataType::Float, {"head", "dim"});
    const Value k = fusion.input("k", DataType::Float, {"kv_head", "dim"});
    const Value scores = sum(ops::splitAxis(q, "head", {outer, "group"}) * k, {"dim"});
    fusion.output("y", ops::mergeAxes(scores, {"kv_head", "group"}, "head"));
  };
  return {Operation(graphOf(setup), isBackward),
          {normal({15, 6}), normal({5, 6})},
          [](const Tensors& x) {
            return Tensors{x[0].mul(x[1].repeat_interleave(x[0].size(0) / x[1].size(0), 0)).sum(1)};
          }};
}

TEST(Chunks, FollowTheOutermostFactorOfASplitAxis) {
  for (const bool isBackward : {false, true}) {
    const CutCase cut = groupedScale("kv_head", isBackward);
    EXPECT_EQ(cut.chunking().axes, (CutAxes{{"kv_head", 1}, {"head", 3}}));
    EXPECT_EQ(cut.chunking().width, 2);
    const Tensors results = cut.rightResults();
    EXPECT_EQ(cut.mismatchOf(results), "");
    results[0][13] += 0.1;
    EXPECT_THAT(cut.mismatchOf(results), testing::HasSubstr("[13"));
  }
  EXPECT_TRUE(groupedScale({"kv_head", 5}, false).chunking().axes.empty());
}

TEST(Chunks, CutATablesColumnsAndNotItsIds) {
  for (const bool isBackward : {false, true}) {
    const CutCase cut{Operation(graphOf(setupEmbedding, DataType::Float), isBackward),
                      {normal({7, 40}), Input::zipf({50}, 7)},
                      references::embedding};
    EXPECT_EQ(cut.chunking().axes, (CutAxes{{"hidden", 1}}));
    EXPECT_EQ(cut.chunking().width, 16);
    EXPECT_EQ(cut.mismatchOf(cut.rightResults()), "");
  }
}

// Each chunk is one row, so some have no term at all.
TEST(Chunks, OfAMeanAreWeightedByTheirTerms) {
  for (const bool isBackward : {false, true}) {
    Operation operation(graphOf(setupCrossEntropy, DataType::Float), isBackward);
    operation.mean = {"row", references::countLabels};
    const auto withIgnored = [&](double share) {
      return CutCase{operation,
                     {normal({9, 30}), Input::integers({9}, 0, 30).withShare(share, -100)},
                     references::crossEntropy};
    };
    const CutCase cut = withIgnored(0.4);
    EXPECT_EQ(cut.chunking().width, 1);
    const Tensors results = cut.rightResults();
    EXPECT_EQ(cut.mismatchOf(results), "");
    EXPECT_NE(cut.mismatchOf({results[0].mul(1.001)}), "");
    EXPECT_NE(cut.mismatchOf({results[0].add(1)}, SecondPass{"row", {Verdict()}}), "");
    EXPECT_EQ(withIgnored(1).mismatchOf(withIgnored(1).rightResults()), "");
  }
}

TEST(Chunks, OfATransposeMustComeFromAContiguousResult) {
  const CutCase cut{Operation(graphOf(setupTranspose, DataType::Float)),
                    {normal({3, 5, 7}), normal({3, 5, 7})},
                    baselines::transpose};
  EXPECT_EQ(cut.chunking().axes, (CutAxes{{"batch", 1}}));
  EXPECT_EQ(cut.mismatchOf(cut.rightResults()), "");
  const auto asView = [](const Tensors& x) { return Tensors{x[0].add(x[1]).relu().mT()}; };
  EXPECT_REFUSAL("'y' must be contiguous", Checker(cut.operation, cut.inputs).resultsOf(asView));
}

}  // namespace
}  // namespace nvfuser_bench
