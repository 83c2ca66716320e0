// The attention of language models: grouped queries, any head size, and decoding.
#include <c10/util/ScopeExit.h>
#include <gmock/gmock.h>

#include "baselines/attention.h"
#include "baselines/llama_layer.h"
#include "fusions/attention.h"
#include "fusions/compiler/codegen/kernel_cache.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/pipeline/tuner.h"
#include "fusions/llama_layer.h"
#include "tests/support/kernel_test.h"
#include "utils/report/kernel_dump.h"

namespace nvfuser_bench {
namespace {

// Six heads of q, in two groups.
Tensors groupedQkv(int64_t queries, int64_t keys, int64_t dim, DataType dtype = kHalf) {
  return {randomTensor({1, 6, queries, dim}, dtype), randomTensor({1, 2, keys, dim}, dtype),
          randomTensor({1, 2, keys, dim}, dtype)};
}

testing::AssertionResult groupsAreRight(const Tensors& inputs, DataType dtype = kHalf) {
  return matchesBothWays(graphOf(setupGroupedAttention, dtype), inputs,
                         references::groupedAttention);
}

TEST(GroupedAttention, HeadsShareTheirKeysAndValues) {
  const compiler::Graph graph = graphOf(setupGroupedAttention, kHalf);
  EXPECT_EQ(labelOf(graph, groupedQkv(70, 70, 40)), "tiled attention, banded");
  EXPECT_TRUE(groupsAreRight(groupedQkv(70, 70, 40)));
  // On a CPU these are two tiles of keys.
  EXPECT_TRUE(testsCudaSource() || groupsAreRight(groupedQkv(530, 530, 40)));
}

TEST(GroupedAttention, HeadsThatAreWideOrNarrow) {
  EXPECT_TRUE(groupsAreRight(groupedQkv(67, 67, 200, DataType::BFloat16), DataType::BFloat16));
  if (testsCudaSource()) {
    EXPECT_TRUE(groupsAreRight(groupedQkv(128, 128, 8)));  // in whole tiles
  }
}

// The two group axes do not merge into one loop, and each head has its own bias and dropout mask.
TEST(GroupedAttention, TwoGroupAxesWithABiasAndDropout) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value q = fusion.input("q", kHalf, {"beam", "query", "group", "dim"});
    const Value k = fusion.input("k", kHalf, {"key", "dim"});
    const Value v = fusion.input("v", kHalf, k.axes());
    const Value bias = detach(fusion.input("bias", kHalf, {"group", "key"}));
    const Value logits = matmul(q, k, {"beam", "group", "query", "key"}) * 0.25 + bias;
    fusion.output("y", matmul(dropout(softmax(logits, {"key"}), 0.25), v, q.axes()));
  });
  const Tensors inputs{randomTensor({2, 9, 3, 16}, kHalf), randomTensor({72, 16}, kHalf),
                       randomTensor({72, 16}, kHalf), randomTensor({3, 72}, kHalf)};
  EXPECT_EQ(labelOf(graph, inputs), "tiled attention");
  EXPECT_TRUE(matchesBothWays(graph, inputs));
}

TEST(GroupedAttention, KeysThatNoHeadUsesHaveNoGradient) {
  Tensors inputs = groupedQkv(70, 70, 40);
  inputs[0] = inputs[0].slice(1, 0, 0);
  const Operation backward(graphOf(setupGroupedAttention, kHalf), /*isBackward=*/true);
  EXPECT_THAT(valuesOf(runFused(backward, withRandomGradients(backward, inputs))[1]),
              testing::Each(0));
}

TEST(GroupedAttention, HeadsThatDoNotDivideAreRefused) {
  Tensors inputs = groupedQkv(4, 4, 40);
  inputs[0] = inputs[0].slice(1, 1);
  EXPECT_REFUSAL("'head' (5)", runFused(graphOf(setupGroupedAttention, kHalf), inputs));
}

// The bytes of all that a plan writes, with its kernels' workspaces.
int64_t bytesAllocatedBy(const compiler::Plan& planned) {
  int64_t bytes = 0;
  const compiler::Program& program = *planned.program;
  for (int index = 0; index < std::ssize(program.buffers); ++index) {
    if (!program.isInput(index) && !program.buffers[index].view) {
      bytes += c10::multiply_integers(planned.buffers[index].sizes) *
               compiler::info(program.buffers[index].dtype).bytes;
    }
  }
  for (const compiler::KernelPlan& kernel : planned.generatedKernels()) {
    bytes += testsCudaSource() ? kernel.schedule.workspaceBytes
                               : testBackend().load(kernel).workspaceBytes;
  }
  return bytes;
}

TEST(GroupedAttention, MemoryGrowsLinearlyWithLength) {
  const compiler::Derivative derivative = differentiate(graphOf(setupGroupedAttention, kHalf));
  const auto bytesAt = [&](int64_t length) {
    const auto heads = [&](int64_t number) {
      return compiler::denseLayout({1, number, length, 40}, {0, 1, 2, 3});
    };
    const compiler::Target target = testBackend().target();
    const compiler::Plan forward =
        plan(lower(derivative.forward), {heads(6), heads(2), heads(2)}, target);
    return bytesAllocatedBy(forward) +
           bytesAllocatedBy(planBackward(derivative, forward, {heads(6)}, target));
  };
  EXPECT_LE(bytesAt(16384), 4 * bytesAt(4096));
}

// Keys and values past each length are NaN.
Tensors cacheWith(const std::vector<float>& lengths, int64_t group, int64_t keys, int64_t dim,
                  DataType dtype = kHalf) {
  const int64_t batch = std::ssize(lengths);
  const Tensors inputs{
      randomTensor({batch, 2 * group, dim}, dtype), randomTensor({batch, 2, keys, dim}, dtype),
      randomTensor({batch, 2, keys, dim}, dtype), tensorOf(lengths, {batch}, DataType::Int32)};
  for (int64_t i = 0; i < batch; ++i) {
    inputs[1][i].slice(1, static_cast<int64_t>(lengths[i])).fill_(NAN);
    inputs[2][i].slice(1, static_cast<int64_t>(lengths[i])).fill_(NAN);
  }
  return inputs;
}

testing::AssertionResult decodingIsRight(const Tensors& inputs, DataType dtype = kHalf) {
  const compiler::Graph graph = graphOf(setupDecoding, dtype);
  if (!runFused(graph, inputs)[0].isfinite().all().item<bool>()) {
    return testing::AssertionFailure() << "a key or value past a length was read";
  }
  return matchesReference(graph, inputs, references::decoding);
}

TEST(Decoding, ReadsNothingPastALength) {
  const Tensors inputs = cacheWith({0, 1, 77, 100}, 4, 100, 128);
  const compiler::Graph graph = graphOf(setupDecoding, kHalf);
  EXPECT_THAT(labelOf(graph, inputs), testing::EndsWith("tiled attention, decoding"));
  EXPECT_TRUE(decodingIsRight(inputs));
  EXPECT_THAT(valuesOf(runFused(graph, inputs)[0][0]), testing::Each(0));
}

TEST(Decoding, SplitsAreMergedAlthoughSomeAreEmpty) {
  const Tensors inputs = cacheWith({2399, 65, 0}, 3, 2400, 128);
  EXPECT_THAT(labelOf(graphOf(setupDecoding, kHalf), inputs), testing::HasSubstr("split"));
  EXPECT_TRUE(decodingIsRight(inputs));
  // One split's scores are then so large that the others' weights vanish.
  inputs[0].fill_(100);
  inputs[1][0].select(1, 2000).fill_(100);
  EXPECT_EQ(valuesOf(runFused(graphOf(setupDecoding, kHalf), inputs)[0][0][0]),
            valuesOf(inputs[2][0][0][2000]));
}

TEST(Decoding, LargeGroupsAndPaddedHeads) {
  EXPECT_TRUE(
      decodingIsRight(cacheWith({531, 2}, 19, 600, 24, DataType::BFloat16), DataType::BFloat16));
}

TEST(Decoding, ATransposedCache) {
  Tensors inputs = cacheWith({70, 3}, 1, 75, 64);
  inputs[1] = inputs[1].mT().contiguous().mT();
  EXPECT_TRUE(decodingIsRight(inputs));
}

// Stands in for the tuner, and takes the candidate numbered `choice` if the kernel has so many.
class TakingOneChoice final : public compiler::Tuner {
 public:
  explicit TakingOneChoice(size_t choice)
      : Tuner({}, "", compiler::KernelCache::standard()), choice_(choice) {}

  compiler::Plan tune(const compiler::Subject& subject, const Prepare& /*prepare*/) override {
    const compiler::Plan rules = plan(subject.programs, subject.inputs, subject.target);
    return plan(subject.programs, subject.inputs, subject.target, {rules.form, {choice_}})
        .value_or(rules);
  }

 private:
  size_t choice_;
};

TEST(Decoding, TheOtherCandidatesAreRightToo) {
  const auto restore = c10::make_scope_exit([] { testBackend().tuner.reset(); });
  const Tensors inputs = cacheWith({1100, 300}, 4, 1100, 128);
  for (size_t choice = 1; choice < 4; ++choice) {
    testBackend().tuner = std::make_unique<TakingOneChoice>(choice);
    EXPECT_TRUE(decodingIsRight(inputs)) << choice;
  }
}

TEST(Decoding, TheKernelForManyQueriesKeepsToTheLengthsToo) {
  const Tensors inputs = cacheWith({0, 37, 70}, 65, 70, 24);
  EXPECT_THAT(labelOf(graphOf(setupDecoding, kHalf), inputs), testing::EndsWith("tiled attention"));
  EXPECT_TRUE(decodingIsRight(inputs));
}

// Lengths that are computed escape every range check, so the kernel must clamp them itself.
TEST(Decoding, AWindowWithLengthsThatAreNoPositions) {
  const compiler::Graph graph = graphOf([](Fusion& fusion) {
    const Value q = fusion.input("q", kHalf, {"batch", "query", "dim"});
    const Value k = fusion.input("k", kHalf, {"batch", "key", "dim"});
    const Value lengths = detach(fusion.input("lengths", kFloat, {"batch"}));
    const Value scores = matmul(q, k, {"batch", "query", "key"}) * 0.25;
    const Value key = position(scores, "key");
    const Value recent = where(position(scores, "query") + 200 > key, -INFINITY, scores);
    const Value logits = where(lengths * 2 > key, recent, -INFINITY);
    fusion.output("y", matmul(maskedSoftmax(logits, {"key"}), k, q.axes()));
  });
  const Tensors inputs{randomTensor({3, 5, 16}, kHalf), randomTensor({3, 600, 16}, kHalf),
                       tensorOf({-4, 101.25, 1e30}, {3})};
  EXPECT_THAT(labelOf(graph, inputs),
              testing::AllOf(testing::HasSubstr("decoding"), testing::EndsWith("banded")));
  EXPECT_TRUE(matchesBothWays(graph, inputs));
}

TEST(LlamaLayer, MatchesItsReference) {
  const compiler::Graph graph = graphOf(setupLlamaLayer, kHalf);
  const std::map<std::string, int64_t> sizes{{"batch", 2},   {"query", 19}, {"embed", 64},
                                             {"kv_head", 2}, {"group", 2},  {"dim", 16},
                                             {"pair", 8},    {"hidden", 96}};
  const Tensors inputs = mapped(graph.inputs, [&](compiler::NodeId id) {
    const at::Tensor x = randomTensor(
        mapped(graph[id].axes, [&](const std::string& axis) { return sizes.at(axis); }), kHalf);
    return graph[id].name.ends_with("_weight") && x.dim() > 1 ? x.mul(0.1) : x;
  });
  EXPECT_THAT(labelOf(graph, inputs), testing::HasSubstr("tiled attention, banded"));
  EXPECT_TRUE(matchesBothWays(graph, inputs, references::llamaLayer));
}

}  // namespace
}  // namespace nvfuser_bench
