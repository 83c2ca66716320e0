#include "fusions/transformer.h"

#include "fusions/attention.h"

namespace nvfuser_bench {

namespace {

constexpr double kDropout = 0.1;
constexpr double kEps = 1e-5;

// Declares each parameter where it is first used.
struct Blocks {
  Fusion& fusion;
  DataType dtype;
  BlockOptions options;

  Value source(const std::string& name, const std::string& seq) const {
    return fusion.input(name, dtype, {seq, "batch", "embed"});
  }

  Value weightOf(const std::string& name, Axes to, const Axes& from) const {
    to.insert(to.end(), from.begin(), from.end());
    return fusion.input(name + "_weight", dtype, to);
  }

  static Axes rowsOf(const std::string& seq, Axes features) {
    features.insert(features.begin(), {seq, "batch"});
    return features;
  }

  Value linear(const std::string& name, const Value& x, const std::string& seq, const Axes& from,
               const Axes& to, bool hasBias) const {
    const Value weight = weightOf(name, to, from);
    return (hasBias ? matmul(x, weight, fusion.input(name + "_bias", dtype, to), rowsOf(seq, to))
                    : matmul(x, weight, rowsOf(seq, to)))
        .named(name);
  }

  Value intoHeads(const std::string& name, const Value& x, const Axes& to) const {
    return linear(name, x, x.axes()[0], {"embed"}, to, options.hasAttentionBias);
  }

  Value fromHeads(const std::string& name, const Value& q, const Value& k, const Value& v,
                  bool isCausal) const {
    const Value context =
        attend(q, k, v, k.axes()[0], {isCausal, options.hasAttentionDropout ? kDropout : 0});
    return linear(name, context, "query", {"head", "dim"}, {"embed"}, options.hasAttentionBias);
  }

  Value selfAttention(const Value& x) const {
    const auto qkv = unbind(intoHeads("qkv", x, {"qkv", "head", "dim"}), "qkv", 3);
    return fromHeads("self_out", qkv[0], renamed(qkv[1], "query", "key"),
                     renamed(qkv[2], "query", "key"), options.isCausal);
  }

  Value crossAttention(const Value& x, const Value& memory, bool isCausal) const {
    const Value q = intoHeads("q", x, {"head", "dim"});
    const auto kv = unbind(intoHeads("kv", memory, {"kv", "head", "dim"}), "kv", 2);
    return fromHeads("cross_out", q, kv[0], kv[1], isCausal);
  }

  Value addAndNorm(const std::string& name, const Value& residual, const Value& branch) const {
    const Value weight = fusion.input(name + "_weight", dtype, {"embed"});
    const Value bias = fusion.input(name + "_bias", dtype, {"embed"});
    return cast(layerNorm(dropout(branch, kDropout) + residual, weight, bias, kEps), dtype)
        .named(name);
  }

  Value feedForward(const Value& x, bool dropsHidden) const {
    const Value hidden = linear("up", x, "query", {"embed"}, {"hidden"}, true);
    const Value active = options.usesGelu ? gelu(hidden) : relu(hidden);
    const Value branch = linear("down", dropsHidden ? dropout(active, kDropout) : active, "query",
                                {"hidden"}, {"embed"}, true);
    return addAndNorm("last_norm", x, branch);
  }
};

}  // namespace

void setupFeedForward(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
  fusion.output("y", blocks.feedForward(blocks.source("x", "query"), /*dropsHidden=*/false));
}

void setupSelfAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
  fusion.output("y", blocks.selfAttention(blocks.source("x", "query")));
}

void setupEncDecAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
  const Value x = blocks.source("x", "query");
  fusion.output("y", blocks.crossAttention(x, blocks.source("memory", "source"), options.isCausal));
}

void setupArbitraryAttention(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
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
    const Axes result = Blocks::rowsOf(qkv[i].axes()[0], heads);
    qkv[i] = biases.empty() ? matmul(qkv[i], weights[i], result)
                            : matmul(qkv[i], weights[i], biases[i], result);
  }
  fusion.output("y", blocks.fromHeads("out", qkv[0], qkv[1], qkv[2], options.isCausal));
}

void setupEncoderLayer(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
  Value x = blocks.source("x", "query");
  x = blocks.addAndNorm("self_norm", x, blocks.selfAttention(x));
  fusion.output("y", blocks.feedForward(x, /*dropsHidden=*/true));
}

void setupEncDecLayer(Fusion& fusion, DataType dtype, const BlockOptions& options) {
  const Blocks blocks{fusion, dtype, options};
  Value x = blocks.source("x", "query");
  const Value memory = blocks.source("memory", "source");
  x = blocks.addAndNorm("self_norm", x, blocks.selfAttention(x));
  x = blocks.addAndNorm("cross_norm", x, blocks.crossAttention(x, memory, /*isCausal=*/false));
  fusion.output("y", blocks.feedForward(x, /*dropsHidden=*/true));
}

}  // namespace nvfuser_bench
