#include "benchmarks/transformer_inputs.h"

#include <cmath>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench {

using Kind = Module::Kind;

namespace {

// Appends the parameters of a module's parts to its inputs. Weights have a deviation of 1 /
// sqrt(fan-in), so that a layer's output has about the spread of its input.
class Parameters {
 public:
  Parameters(int64_t embed, int64_t heads, bool hasAttentionBias, std::vector<Input>& inputs)
      : embed_(embed),
        heads_{heads, embed / heads},
        hasAttentionBias_(hasAttentionBias),
        inputs_(inputs) {}

  void selfAttention() {
    intoHeads({3, heads_[0], heads_[1]});
    fromHeads();
  }

  void crossAttention() {
    intoHeads(heads_);
    intoHeads({2, heads_[0], heads_[1]});
    fromHeads();
  }

  void arbitraryAttention() {
    for (int i = 0; i < 3; ++i) {
      linear(heads_, {embed_}, embed_, false);
    }
    if (hasAttentionBias_) {
      inputs_.push_back(normal({3, heads_[0], heads_[1]}, 0, kBiasSpread));
    }
    fromHeads();
  }

  void norm() {
    inputs_.insert(inputs_.end(), {uniform({embed_}, 0.5, 1.5), normal({embed_}, 0, kBiasSpread)});
  }

  void feedForward() {
    linear({4 * embed_}, {embed_}, embed_, true);
    linear({embed_}, {4 * embed_}, 4 * embed_, true);
    norm();
  }

 private:
  static constexpr double kBiasSpread = 0.25;

  void linear(const Shape& to, const Shape& from, int64_t terms, bool hasBias) {
    inputs_.push_back(normal(to, 0, 1 / std::sqrt(terms)));
    inputs_.back().sizes.insert(inputs_.back().sizes.end(), from.begin(), from.end());
    if (hasBias) {
      inputs_.push_back(normal(to, 0, kBiasSpread));
    }
  }

  void intoHeads(const Shape& to) { linear(to, {embed_}, embed_, hasAttentionBias_); }
  void fromHeads() { linear({embed_}, heads_, embed_, hasAttentionBias_); }

  int64_t embed_;
  Shape heads_;
  bool hasAttentionBias_;
  std::vector<Input>& inputs_;
};

int otherSources(Kind kind) {
  return kind == Kind::ArbitraryAttention                             ? 2
         : kind == Kind::EncDecAttention || kind == Kind::EncDecLayer ? 1
                                                                      : 0;
}

}  // namespace

std::vector<std::string> argumentsOf(Kind kind) {
  if (kind == Kind::FeedForward) {
    return {"batch", "seq", "embed"};
  }
  if (otherSources(kind) == 0) {
    return {"batch", "seq", "embed", "heads"};
  }
  return {"batch", "seq", "kv_seq", "embed", "heads"};
}

std::vector<Input> transformerInputs(const Module& module, const Shape& shape) {
  const Kind kind = module.kind;
  const int64_t embed = shape[indexOf<std::string>(argumentsOf(kind), "embed")];
  const int64_t heads = kind == Kind::FeedForward ? 1 : shape.back();
  if (embed % heads != 0) {
    refuse("embed ", embed, " is not divisible by ", heads, " heads");
  }
  std::vector<Input> inputs{normal({shape[1], shape[0], embed})};
  inputs.insert(inputs.end(), otherSources(kind), normal({shape[2], shape[0], embed}));

  Parameters parameters(embed, heads, module.hasAttentionBias, inputs);
  if (kind == Kind::SelfAttention) {
    parameters.selfAttention();
  } else if (kind == Kind::EncDecAttention) {
    parameters.crossAttention();
  } else if (kind == Kind::ArbitraryAttention) {
    parameters.arbitraryAttention();
  } else {
    if (kind != Kind::FeedForward) {
      parameters.selfAttention();
      parameters.norm();
    }
    if (kind == Kind::EncDecLayer) {
      parameters.crossAttention();
      parameters.norm();
    }
    parameters.feedForward();
  }
  return inputs;
}

}  // namespace nvfuser_bench
