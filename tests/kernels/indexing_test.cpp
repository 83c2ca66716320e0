// Gathers, scatters and their range checks, against ATen's own indexing.
#include <ATen/ops/embedding.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "fusions/compiler/executor/buckets.h"
#include "fusions/compiler/executor/executor.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

compiler::Graph rowsOfTable(DataType indexType, std::optional<int64_t> ignored = std::nullopt) {
  return graphOf([=](Fusion& fusion) {
    const Value table = fusion.input("table", kHalf, {"word", "hidden"});
    const Value ids = fusion.input("ids", indexType, {"batch", "token"});
    fusion.output("y", ops::gather(table, "word", ids, ignored));
  });
}

Tensors embeddingOf(const Tensors& x) { return {at::embedding(x[0], x[1])}; }

// On a GPU the error comes from a later call.
void runUntilChecked(const compiler::Graph& graph, const Tensors& inputs) {
  compiler::Executor executor(graph, testBackend());
  valuesOf(executor.run(inputs)[0]);
  executor.run(inputs);
}

TEST(Indexing, RowsOfATableAndTheirGradient) {
  const auto graph = rowsOfTable(DataType::Int32);
  // The first has buckets that pass both levels of the sum, and the second mostly empty ones.
  for (const auto& [words, tokens] : {std::pair(2, 300), {500, 20}}) {
    const at::Tensor ids = randomIndices({tokens, 3}, words, DataType::Int32).t();
    EXPECT_TRUE(matchesBothWays(graph, {randomTensor({words, 72}, kHalf), ids}, embeddingOf));
  }
}

TEST(Indexing, EachRowCanHaveIndicesOfItsOwn) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "column"});
    const Value picks = fusion.input("picks", DataType::Int64, {"row", "pick"});
    fusion.output("y", softmax(ops::gather(x, "column", picks), {"pick"}));
  });
  const auto reference = [](const Tensors& x) { return Tensors{x[0].gather(1, x[1]).softmax(1)}; };
  EXPECT_TRUE(
      matchesBothWays(graph, {randomTensor({7, 30}), randomIndices({7, 45}, 30)}, reference));
}

TEST(Indexing, AScatterOfComputedTermsAtComputedIndices) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"term", "hidden"});
    const Value start = fusion.input("start", kFloat, {"bin", "hidden"});
    const Value bins = cast(fusion.input("ids", DataType::Int64, {"term"}) - 1, DataType::Int32);
    fusion.output("y", start + ops::scatterAdd(tanh(x), {"term"}, bins, "bin", /*ignored=*/-1));
  });
  const auto reference = [](const Tensors& x) {
    const at::Tensor terms = x[0].tanh().mul(x[2].gt(0).unsqueeze(1));
    return Tensors{x[1].index_add(0, x[2].sub(1).clamp_min(0), terms)};
  };
  const Tensors inputs{randomTensor({40, 37}), randomTensor({9, 37}), randomIndices({40}, 10)};
  EXPECT_TRUE(matchesBothWays(graph, inputs, reference));
  EXPECT_EQ(labelOf(graph, inputs), "pointwise + range check + index sort + scatter");
}

TEST(Indexing, AnIgnoredIndexInRangeGivesZeroAndNoGradient) {
  const auto reference = [](const Tensors& x) {
    return Tensors{at::embedding(x[0], x[1]).mul(x[1].ne(1).unsqueeze(2))};
  };
  EXPECT_TRUE(matchesBothWays(rowsOfTable(DataType::Int64, 1),
                              {randomTensor({3, 8}, kHalf), randomIndices({2, 9}, 3)}, reference));
}

TEST(Indexing, AnIndexOutOfRangeIsNamed) {
  const auto graph = rowsOfTable(DataType::Int64);
  const at::Tensor table = randomTensor({5, 8}, kHalf);
  for (const int64_t index : Shape{5, -1, int64_t{1} << 32, INT64_MIN}) {
    EXPECT_REFUSAL(concat("the index ", index,
                          " in 'ids' is out of range for the axis 'word', which has the size 5"),
                   runUntilChecked(graph, {table, integersOf({0, 4, index, 1}, {2, 2})}));
  }
  EXPECT_REFUSAL("the index 0",
                 runUntilChecked(graph, {table.slice(0, 0, 0), integersOf({0, 0, 0, 0}, {2, 2})}));
}

TEST(Indexing, ALengthMayEqualTheSizeButNotPassIt) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "key"});
    const Value lengths = fusion.input("lengths", DataType::Int64, {"row"});
    fusion.output("y", sum(exp(ops::padded(x, "key", lengths)), {"key"}));
  });
  const at::Tensor x = randomTensor({3, 40}).zero_();
  EXPECT_THAT(valuesOf(runFused(graph, {x, integersOf({0, 7, 40}, {3})})[0]),
              testing::Pointwise(testing::FloatNear(1e-4), std::vector<float>{0, 7, 40}));
  EXPECT_REFUSAL("the length 41 in 'lengths'",
                 runUntilChecked(graph, {x, integersOf({0, 41, 40}, {3})}));
}

// A GPU runs on after a failed check, so no kernel may follow a bad index.
TEST(Indexing, KernelsSkipAnIndexThatNoCheckHasStopped) {
  compiler::Graph graph = rowsOfTable(DataType::Int64);
  graph.ranges.clear();
  const at::Tensor ids = integersOf({-1, 2, 3, INT64_MAX, INT64_MIN, 0}, {2, 3});
  EXPECT_TRUE(matchesBothWays(graph, {randomTensor({3, 8}, kHalf), ids}, [](const Tensors& x) {
    const at::Tensor isValid = x[1].ge(0).logical_and(x[1].lt(3));
    return Tensors{at::embedding(x[0], x[1].mul(isValid)).mul(isValid.unsqueeze(2))};
  }));
}

TEST(Indexing, NoIndicesGiveNoRowsAndAGradientOfZeros) {
  EXPECT_TRUE(matchesBothWays(rowsOfTable(DataType::Int64),
                              {randomTensor({3, 8}, kHalf), randomIndices({2, 0}, 3)},
                              embeddingOf));
}

TEST(Indexing, IndicesPastTheFloatsAreExact) {
  constexpr int64_t kOdd = (1 << 24) + 1;
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kHalf, {"word"});
    fusion.output("y", ops::gather(x, "word", fusion.input("id", DataType::Int64, {})));
  });
  const at::Tensor x = untouchedTensor(kOdd + 7, kHalf);
  x.slice(0, kOdd - 1, kOdd + 2).copy_(tensorOf({1, 2, 3}, {3}));
  const at::Tensor id = integersOf({kOdd}, {});
  EXPECT_EQ(runFused(graph, {x, id})[0].item<float>(), 2);
  if (testEmulator() == nullptr) {  // which would take minutes for so many threads
    const Tensors inputs{x, id, tensorOf({5}, {}, kHalf)};
    const at::Tensor gradient = runFused(Operation(graph, /*isBackward=*/true), inputs)[0];
    EXPECT_EQ(gradient.count_nonzero().item<int64_t>(), 1);
    EXPECT_EQ(gradient[kOdd].item<float>(), 5);
  }
}

TEST(Indexing, TheLibrarysSortGivesTheSameBucketsAsCounting) {
  const at::Tensor indices = randomIndices({3, 200}, 14).cpu().sub(2);
  const auto bucketsBy = [&](void (*sort)(const compiler::BucketMatrices&)) {
    const compiler::BucketMatrices found{indices, indices.new_empty({3, 10}),
                                         indices.new_empty({3, 10}), indices.new_empty({3, 200})};
    sort(found);
    std::vector<std::vector<float>> buckets;
    for (int64_t i = 0; i < 30; ++i) {
      buckets.push_back(valuesOf(found.members[i / 10].slice(
          0, found.begins.flatten()[i].item<int64_t>(), found.ends.flatten()[i].item<int64_t>())));
      EXPECT_EQ(buckets.back(), valuesOf(indices[i / 10].eq(i % 10).nonzero()));
    }
    return buckets;
  };
  EXPECT_EQ(bucketsBy(compiler::sortWithLibrary), bucketsBy(compiler::sortByCounting));
}

TEST(Indexing, MisuseIsRefused) {
  Fusion fusion;
  const Value x = fusion.input("x", kFloat, {"row", "column"});
  const Value ids = fusion.input("ids", DataType::Int64, {"pick"});
  EXPECT_REFUSAL("the indices must be int32 or int64, not fp32", ops::gather(x, "row", x));
  EXPECT_REFUSAL("'word' is none of the axes", ops::gather(x, "word", ids));
  EXPECT_REFUSAL("cannot themselves have the axis 'row'",
                 ops::gather(x, "row", renamed(ids, "pick", "row")));
  EXPECT_REFUSAL("the size of 'bin' is unknown", ops::scatterAdd(1, {"pick"}, ids, "bin"));
  EXPECT_REFUSAL("one or more of the indices' axes", ops::scatterAdd(x, {"row"}, ids, {"bin", 3}));
  EXPECT_REFUSAL("the labels need the logits' axes [row]", ops::crossEntropy(x, "column", ids));
  EXPECT_REFUSAL("cannot copy the integer input 'ids'", fusion.output("y", ids));
  EXPECT_REFUSAL("cannot copy the integer input 'ids'", cast(ids, DataType::Int32));
  EXPECT_REFUSAL("'ids' is an integer input", update(ids, ids + 1));
}

}  // namespace
}  // namespace nvfuser_bench
