// The operators of the public language that are made of primitives.
#include <cmath>
#include <limits>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench {

namespace {

// The end of a softmax of `x`, with the closed form of its gradient.
Value normalised(const Value& x, const Value& exponential, const Value& total, const Axes& axes) {
  return compiler::withGradient((exponential * (1 / total)).named("softmax"), x,
                                [axes](const Value& /*x*/, const Value& y, const Value& dy) {
                                  return y * (dy - sum(dy * y, axes));
                                });
}

// The root of a sum of squares that has overflowed would make a norm's results plausible zeros.
Value finiteRsqrt(const Value& x) {
  return compiler::applyPointwise(compiler::PointwiseOp::FiniteRsqrt, {x});
}

}  // namespace

Value mean(const Value& x, const Axes& axes) { return sum(x, axes) / count(x, axes); }

Value dropout(const Value& x, double p) {
  if (!(p >= 0 && p <= 1)) {
    refuse("dropout: the probability must be from 0 to 1, not ", p);
  }
  const Value kept = compiler::randomHalfwords(x) > std::round(p * 65536) - 1;
  const Value mask = cast(kept, DataType::Bool).named("kept");
  compiler::declareMask(mask, 1 - std::round(p * 65536) / 65536);
  // Multiplying by the mask would turn a dropped infinity into NaN.
  return (where(mask, x, 0) * (p < 1 ? 1 / (1 - p) : 0)).named("dropped_out");
}

Value relu(const Value& x) {
  const Value y = maximum(x, 0).named("relu");
  compiler::declareMask(y > 0, std::nullopt);
  return compiler::withGradient(y, x, [](const Value& /*x*/, const Value& result, const Value& dy) {
    return where(result > 0, dy, 0);
  });
}

// The chain rule through these primitives would give NaN where the exponential overflows.
Value sigmoid(const Value& x) {
  return compiler::withGradient(
      (1 / (1 + exp(-x))).named("sigmoid"), x,
      [](const Value& /*x*/, const Value& y, const Value& dy) { return dy * (y * (1 - y)); });
}

// Computing the slope as one function takes half the work of the product rule.
Value gelu(const Value& x) {
  return compiler::withGradient((x * normalCdf(x)).named("gelu"), x,
                                [](const Value& operand, const Value& /*y*/, const Value& dy) {
                                  return dy * compiler::applyPointwise(
                                                  compiler::PointwiseOp::GeluSlope, {operand});
                                });
}

Value softmax(const Value& x, const Axes& axes) {
  const Value exponential = exp(x - max(x, axes));
  return normalised(x, exponential, sum(exponential, axes), axes);
}

// In a wholly masked row, the two floors turn exp(-inf + inf) / 0 into 0 / 0.5. They change no
// other row, whose sum is at least about 1.
Value maskedSoftmax(const Value& x, const Axes& axes) {
  const Value exponential = exp(x - maximum(max(x, axes), std::numeric_limits<float>::lowest()));
  return normalised(x, exponential, maximum(sum(exponential, axes), 0.5), axes);
}

Value causal(const Value& scores, const std::string& query, const std::string& key) {
  return where(position(scores, key) > position(scores, query), -INFINITY, scores).named("causal");
}

Value layerNorm(const Value& x, const Value& weight, const Value& bias, double eps) {
  const auto [average, variance] = meanAndVariance(x, weight.axes());
  const Value inverseStd = rsqrt(variance + eps).named("inverse_std");
  return ((x - average).named("centred") * inverseStd).named("normalised") * weight + bias;
}

Value rmsNorm(const Value& x, const Value& weight, double eps) {
  const Value inverseRms = finiteRsqrt(mean(square(x), weight.axes()) + eps).named("inverse_rms");
  return (x * inverseRms).named("normalised") * weight;
}

Value batchNorm(const Value& x, const Value& weight, const Value& bias, const Value& runningMean,
                const Value& runningVariance, double momentum, double eps) {
  const Axes reduced = without(x.axes(), weight.axes());
  requireCount(x, reduced, 2, "batch norm in training needs more than one value per channel");
  const auto [average, variance] = meanAndVariance(x, reduced);

  const Value values = count(x, reduced);
  const Value unbiased = (variance * values / (values - 1)).named("unbiased_variance");
  update(runningMean, (1 - momentum) * runningMean + momentum * average);
  update(runningVariance, (1 - momentum) * runningVariance + momentum * unbiased);

  const Value scale = (weight * rsqrt(variance + eps).named("inverse_std")).named("scale");
  return ((x - average).named("centred") * scale + bias).named("normalised");
}

}  // namespace nvfuser_bench
