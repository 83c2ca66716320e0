#include "baselines/transformer.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>

#include "baselines/attention.h"
#include "baselines/dropout.h"
#include "baselines/layer_norm.h"

namespace nvfuser_bench {

namespace {

constexpr double kDropout = 0.1;

// One forward pass of a module. Each step consumes the next of `inputs`.
class Run {
 public:
  Run(const Module& module, const Tensors& inputs) : module_(module), inputs_(inputs) {}
  virtual ~Run() = default;

  Tensors results() {
    const at::Tensor y = forward();
    extras_.insert(extras_.begin(), y);
    return extras_;
  }

 protected:
  virtual at::Tensor attend(const Tensors& qkv, bool isCausal, double p) = 0;
  virtual at::Tensor dropout(const at::Tensor& x) = 0;
  virtual at::Tensor relu(const at::Tensor& x) = 0;
  virtual at::Tensor gelu(const at::Tensor& x) = 0;
  virtual at::Tensor norm(const Tensors& operands) = 0;

  Tensors extras_;

 private:
  at::Tensor forward() {
    using Kind = Module::Kind;
    at::Tensor x = next();
    switch (module_.kind) {
      case Kind::FeedForward:
        return feedForward(x, /*dropsHidden=*/false);
      case Kind::SelfAttention:
        return selfAttention(x);
      case Kind::EncDecAttention:
        return crossAttention(x, next(), module_.isCausal);
      case Kind::ArbitraryAttention:
        return arbitraryAttention(x);
      case Kind::EncoderLayer:
        return feedForward(addAndNorm(x, selfAttention(x)), /*dropsHidden=*/true);
      default:
        const at::Tensor memory = next();
        x = addAndNorm(x, selfAttention(x));
        return feedForward(addAndNorm(x, crossAttention(x, memory, /*isCausal=*/false)),
                           /*dropsHidden=*/true);
    }
  }

  const at::Tensor& next() { return inputs_.at(used_++); }
  at::Tensor nextBias(bool exists) { return exists ? next().flatten() : at::Tensor(); }

  at::Tensor intoHeads(const at::Tensor& x) {
    const at::Tensor weight = next().flatten(0, -2);
    return at::linear(x, weight, nextBias(module_.hasAttentionBias));
  }

  // Splits a packed projection into its parts. PyTorch's Python module makes the same copy.
  static Tensors unpacked(const at::Tensor& packed, int64_t parts) {
    const at::Tensor all = packed.unflatten(-1, {parts, -1}).permute({2, 0, 1, 3}).contiguous();
    return all.unbind();
  }

  at::Tensor fromHeads(Tensors qkv, bool isCausal) {
    const at::Tensor& weight = next();
    for (at::Tensor& each : qkv) {
      each = each.unflatten(2, {weight.size(1), weight.size(2)}).permute({1, 2, 0, 3});
    }
    const at::Tensor context = attend(qkv, isCausal, module_.hasAttentionDropout ? kDropout : 0);
    return at::linear(context.permute({2, 0, 1, 3}).contiguous().flatten(2), weight.flatten(1),
                      nextBias(module_.hasAttentionBias));
  }

  at::Tensor selfAttention(const at::Tensor& x) {
    return fromHeads(unpacked(intoHeads(x), 3), module_.isCausal);
  }

  at::Tensor crossAttention(const at::Tensor& x, const at::Tensor& memory, bool isCausal) {
    const at::Tensor q = intoHeads(x);
    const Tensors kv = unpacked(intoHeads(memory), 2);
    return fromHeads({q, kv[0], kv[1]}, isCausal);
  }

  at::Tensor arbitraryAttention(const at::Tensor& x) {
    Tensors qkv{x, next(), next()};
    const Tensors weights{next(), next(), next()};
    const Tensors biases = module_.hasAttentionBias ? next().flatten().chunk(3) : Tensors(3);
    for (size_t i = 0; i < qkv.size(); ++i) {
      qkv[i] = at::linear(qkv[i], weights[i].flatten(0, 1), biases[i]);
    }
    return fromHeads(qkv, module_.isCausal);
  }

  at::Tensor linear(const at::Tensor& x) {
    const at::Tensor& weight = next();
    return at::linear(x, weight, next());
  }

  at::Tensor addAndNorm(const at::Tensor& residual, const at::Tensor& branch) {
    return norm({residual.add(dropout(branch)), next(), next()});
  }

  at::Tensor feedForward(const at::Tensor& x, bool dropsHidden) {
    const at::Tensor active = module_.usesGelu ? gelu(linear(x)) : relu(linear(x));
    return addAndNorm(x, linear(dropsHidden ? dropout(active) : active));
  }

  const Module& module_;
  const Tensors& inputs_;
  size_t used_ = 0;
};

class Baseline final : public Run {
 public:
  using Run::Run;

 private:
  at::Tensor attend(const Tensors& qkv, bool isCausal, double p) override {
    return baselines::attention(qkv, isCausal, p)[0];
  }

  at::Tensor dropout(const at::Tensor& x) override {
    const auto [y, mask] = baselines::dropoutAndMask(x, kDropout);
    extras_.push_back(mask);
    return y;
  }

  at::Tensor relu(const at::Tensor& x) override { return extras_.emplace_back(x.relu()); }
  at::Tensor gelu(const at::Tensor& x) override { return at::gelu(x); }
  at::Tensor norm(const Tensors& operands) override { return baselines::layerNorm(operands)[0]; }
};

class Reference final : public Run {
 public:
  Reference(const Module& module, const Tensors& inputs)
      : Run(module, inputs),
        mask_(std::ranges::find(inputs, c10::kBool, &at::Tensor::scalar_type)) {}

 private:
  at::Tensor attend(const Tensors& qkv, bool isCausal, double p) override {
    return references::attention({qkv[0], qkv[1], qkv[2], p > 0 ? *mask_++ : at::Tensor()},
                                 isCausal, p)[0];
  }

  at::Tensor dropout(const at::Tensor& x) override { return x.mul(*mask_++).div_(1 - kDropout); }
  at::Tensor relu(const at::Tensor& x) override { return extras_.emplace_back(x).mul(*mask_++); }
  at::Tensor gelu(const at::Tensor& x) override {
    return x.mul(x.mul(M_SQRT1_2).erf().add(1).div_(2));
  }
  at::Tensor norm(const Tensors& operands) override { return references::layerNorm(operands)[0]; }

  Tensors::const_iterator mask_;
};

}  // namespace

Tensors baselines::transformer(const Module& module, const Tensors& inputs) {
  return Baseline(module, inputs).results();
}

Tensors references::transformer(const Module& module, const Tensors& inputs) {
  return Reference(module, inputs).results();
}

}  // namespace nvfuser_bench
