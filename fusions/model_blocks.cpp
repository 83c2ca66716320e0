#include "fusions/model_blocks.h"

#include "fusions/batch_norm.h"

namespace nvfuser_bench {

namespace {

Blocks bertBlocks(Fusion& fusion, const BlockTypes& types, double dropout) {
  return {fusion, types, {.hasAttentionDropout = true, .usesGelu = true}, dropout, /*eps=*/1e-12};
}

// The mean cross-entropy of the labels that are not negative. The classes are the last axis.
Value crossEntropy(const Value& logits, const Value& labels) {
  const Axes classes{logits.axes().back()};
  const Value largest = detach(max(logits, classes));
  const Value logTotal = largest + log(sum(exp(logits - largest), classes));
  const Value labelled =
      sum(where(equal(position(logits, classes[0]), labels), logits, 0), classes);
  const Value counts = labels > -1;
  return sum(counts * (logTotal - labelled), labels.axes()) / sum(counts, labels.axes());
}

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
  const Value words = blocks.source("words", "query");
  const Value kinds = blocks.source("kinds", "query");
  const Value positions = fusion.input("positions", types.source, {"query", "embed"});
  fusion.output("y",
                cast(blocks.dropped(blocks.norm("norm", words + kinds + positions)), types.result));
}

void setupMaskedWordLoss(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value x = blocks.source("x", "query");
  const Value labels = fusion.input("labels", DataType::Float, {"query", "batch"});
  const Value hidden = blocks.norm("norm", gelu(blocks.linear("dense", x, {"embed"}, {"out"})));
  fusion.output("loss", crossEntropy(blocks.linear("logits", hidden, {"out"}, {"word"}), labels));
}

void setupNextSentenceLoss(Fusion& fusion, const BlockTypes& types, double dropout) {
  const Blocks blocks = bertBlocks(fusion, types, dropout);
  const Value x = fusion.input("x", types.source, {"batch", "embed"});
  const Value labels = fusion.input("labels", DataType::Float, {"batch"});
  const Value pooled = tanh(blocks.linear("pooler", x, {"embed"}, {"out"}));
  fusion.output("loss", crossEntropy(blocks.linear("logits", pooled, {"out"}, {"answer"}), labels));
}

}  // namespace nvfuser_bench
