#include "fusions/transformer.h"

#include "fusions/blocks.h"

namespace nvfuser_bench {

namespace {

Value selfAttention(const Blocks& blocks, const Value& x) {
  const auto qkv = unbind(blocks.intoHeads("qkv", x, {"qkv", "head", "dim"}), "qkv", 3);
  return blocks.fromHeads("self_out", qkv[0], renamed(qkv[1], "query", "key"),
                          renamed(qkv[2], "query", "key"), blocks.options.isCausal);
}

Value crossAttention(const Blocks& blocks, const Value& x, const Value& memory, bool isCausal) {
  const Value q = blocks.intoHeads("q", x, {"head", "dim"});
  const auto kv = unbind(blocks.intoHeads("kv", memory, {"kv", "head", "dim"}), "kv", 2);
  return blocks.fromHeads("cross_out", q, kv[0], kv[1], isCausal);
}

}  // namespace

void setupFeedForward(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  fusion.output("y", blocks.feedForward(blocks.source("x", "query"), /*dropsHidden=*/false));
}

void setupSelfAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  fusion.output("y", selfAttention(blocks, blocks.source("x", "query")));
}

void setupEncDecAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  const Value x = blocks.source("x", "query");
  fusion.output("y",
                crossAttention(blocks, x, blocks.source("memory", "source"), options.isCausal));
}

void setupArbitraryAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  std::vector qkv{blocks.source("x", "query"), blocks.source("keys", "source"),
                  blocks.source("values", "source")};
  const Axes heads{"head", "dim"};
  const std::vector weights{blocks.weightOf("q", heads, {"embed"}),
                            blocks.weightOf("k", heads, {"embed"}),
                            blocks.weightOf("v", heads, {"embed"})};
  const auto biases =
      options.hasAttentionBias
          ? unbind(fusion.input("qkv_bias", dtype, {"qkv", "head", "dim"}), "qkv", 3)
          : std::vector<Value>();
  for (size_t i = 0; i < qkv.size(); ++i) {
    const Axes result{qkv[i].axes()[0], "batch", "head", "dim"};
    qkv[i] = biases.empty() ? matmul(qkv[i], weights[i], result)
                            : matmul(qkv[i], weights[i], biases[i], result);
  }
  fusion.output("y", blocks.fromHeads("out", qkv[0], qkv[1], qkv[2], options.isCausal));
}

void setupEncoderLayer(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  Value x = blocks.source("x", "query");
  x = blocks.addAndNorm("self_norm", x, selfAttention(blocks, x));
  fusion.output("y", blocks.feedForward(x, /*dropsHidden=*/true));
}

void setupEncDecLayer(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, {dtype}, options};
  Value x = blocks.source("x", "query");
  const Value memory = blocks.source("memory", "source");
  x = blocks.addAndNorm("self_norm", x, selfAttention(blocks, x));
  x = blocks.addAndNorm("cross_norm", x, crossAttention(blocks, x, memory, /*isCausal=*/false));
  fusion.output("y", blocks.feedForward(x, /*dropsHidden=*/true));
}

}  // namespace nvfuser_bench
