#include "fusions/blocks.h"

#include "base/algorithms.h"
#include "fusions/attention.h"

namespace nvfuser_bench {

Value Blocks::source(const std::string& name, const std::string& seq) const {
  return fusion.input(name, types.source, {seq, "batch", "embed"});
}

Value Blocks::parameter(const std::string& name, const Axes& axes) const {
  return fusion.input(name, types.parameter, axes);
}

Value Blocks::weightOf(const std::string& name, Axes to, const Axes& from) const {
  return parameter(name + "_weight", unionOf(std::move(to), from));
}

Value Blocks::forProduct(const Value& x, const std::string& name) const {
  return x.dtype() == types.product ? x : cast(x, types.product).named(name);
}

Value Blocks::dropped(const Value& x) const {
  return dropoutRate > 0 ? dropout(x, dropoutRate) : x;
}

Value Blocks::linear(const std::string& name, const Value& x, const Axes& from, const Axes& to,
                     bool hasBias) const {
  const Value weight = weightOf(name, to, from);
  const Axes rows = without(x.axes(), from);
  // Blocks pass on [seq, batch, ...]. Attention's result has the batch first, so it is moved back.
  const Axes result = unionOf(unionOf(without(rows, {"batch"}), {"batch"}), to);
  const auto bias = hasBias ? std::optional(parameter(name + "_bias", to)) : std::nullopt;
  // Rounding the weight is enough: matmul then rounds `x` and the bias to the same type.
  const Value rounded = forProduct(weight, name + "_weight");
  return (bias ? matmul(x, rounded, *bias, result) : matmul(x, rounded, result)).named(name);
}

Value Blocks::norm(const std::string& name, const Value& x) const {
  const Value weight = parameter(name + "_weight", {x.axes().back()});
  return layerNorm(x, weight, parameter(name + "_bias", weight.axes()), eps);
}

Value Blocks::addAndNorm(const std::string& name, const Value& residual,
                         const Value& branch) const {
  return cast(norm(name, dropped(branch) + residual), types.result).named(name);
}

Value Blocks::feedForward(const Value& x, bool dropsHidden) const {
  const Value hidden = linear("up", x, {"embed"}, {"hidden"});
  const Value active = options.usesGelu ? gelu(hidden) : relu(hidden);
  const Value branch =
      linear("down", dropsHidden ? dropped(active) : active, {"hidden"}, {"embed"});
  return addAndNorm("last_norm", x, branch);
}

Value Blocks::intoHeads(const std::string& name, const Value& x, const Axes& to) const {
  return linear(name, x, {"embed"}, to, options.hasAttentionBias);
}

Value Blocks::fromHeads(const std::string& name, const Value& q, const Value& k, const Value& v,
                        bool isCausal, const std::optional<Value>& mask) const {
  const AttentionOptions attention{isCausal, options.hasAttentionDropout ? dropoutRate : 0};
  const Value context = attend(q, k, v, k.axes()[0], attention, mask);
  return linear(name, context, {"head", "dim"}, {"embed"}, options.hasAttentionBias);
}

}  // namespace nvfuser_bench
