#include "fusions/model_blocks.h"

#include "fusions/batch_norm.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

namespace {

Blocks bertBlocks(Fusion& fusion, const BlockTypes& types, double dropout) {
  return {fusion, types, {.hasAttentionDropout = true, .usesGelu = true}, dropout, /*eps=*/1e-12};
}

constexpr int64_t kNoLabel = -1;

}  // namespace

void setupResidualSum(Fusion& fusion, const BlockTypes& types, double /*dropout*/) {
  const Value x = fusion.input("x", types.source, {"batch", "embed"});
  const Value hidden = Blocks{fusion, types}.linear("linear", x, {"embed"}, {"out"});
  const Value y = relu(hidden) + renamed(x, "embed", "out");
  fusion.output("loss", sum(y, y.axes()));
}

void setupBatchNormSum(Fusion& fusion, const BlockTypes& types, double /*dropout*/) {
  const Value y = relu(normalisedInput(fusion, types.source));
  fusion.output("loss", sum(y, y.axes()));
}

void setupMaskedAttention(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value x = blocks.source("x", "query");
  const Value mask = fusion.input("mask", types.product, {"batch", "key"});
  const Value rounded = blocks.forProduct(x, "x");
  const Axes heads{"head", "dim"};
  const Value q = blocks.intoHeads("q", rounded, heads);
  const Value k = renamed(blocks.intoHeads("k", rounded, heads), "query", "key");
  const Value v = renamed(blocks.intoHeads("v", rounded, heads), "query", "key");
  const Value branch = blocks.fromHeads("out", q, k, v, /*isCausal=*/false, mask);
  fusion.output("y", blocks.addAndNorm("norm", x, branch));
}

void setupGeluFeedForward(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  fusion.output("y", blocks.feedForward(blocks.source("x", "query"), /*dropsHidden=*/false));
}

void setupEmbeddingNorm(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value wordIds = fusion.input("word_ids", DataType::Int64, {"query", "batch"});
  const Value kindIds = fusion.input("kind_ids", DataType::Int64, wordIds.axes());
  const Value positionIds = fusion.input("position_ids", DataType::Int64, {"query"});
  const auto lookUp = [&](const std::string& axis, const Value& ids) {
    return ops::gather(blocks.parameter(axis + "s", {axis, "embed"}), axis, ids);
  };
  const Value words = lookUp("word", wordIds);
  const Value kinds = lookUp("kind", kindIds);
  const Value positions = lookUp("position", positionIds);
  fusion.output("y",
                cast(blocks.dropped(blocks.norm("norm", words + kinds + positions)), types.result));
}

void setupMaskedWordLoss(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value x = blocks.source("x", "query");
  const Value labels = fusion.input("labels", DataType::Int64, {"query", "batch"});
  const Value hidden = blocks.norm("norm", gelu(blocks.linear("dense", x, {"embed"}, {"out"})));
  const Value logits = blocks.linear("logits", hidden, {"out"}, {"word"});
  fusion.output("loss", ops::crossEntropy(logits, "word", labels, kNoLabel));
}

void setupNextSentenceLoss(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value x = fusion.input("x", types.source, {"batch", "embed"});
  const Value labels = fusion.input("labels", DataType::Int64, {"batch"});
  const Value pooled = tanh(blocks.linear("pooler", x, {"embed"}, {"out"}));
  const Value logits = blocks.linear("logits", pooled, {"out"}, {"answer"});
  fusion.output("loss", ops::crossEntropy(logits, "answer", labels, kNoLabel));
}

}  // namespace nvfuser_bench
