// The functions of nvfuser_bench/ops.h that work on values. Most are made of primitives.
#include <cmath>
#include <numbers>

#include "fusions/compiler/ir/graph_access.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

using compiler::applyPointwise;
using compiler::PointwiseOp;

Value ops::sin(const Value& x) { return applyPointwise(PointwiseOp::Sin, {x}); }
Value ops::cos(const Value& x) { return applyPointwise(PointwiseOp::Cos, {x}); }

Value ops::minimum(const Value& a, const Value& b) {
  const auto negated = [](const Value& x) {
    const std::optional<double> constant = compiler::GraphAccess::number(x);
    return constant ? Value(-*constant) : -x;
  };
  return -maximum(negated(a), negated(b));
}

// Near 0 the normal CDF is 0.5 plus a small part, whose digits are lost. A Taylor series serves
// there: below 0.5, its first omitted term is under 2e-8.
Value ops::erf(const Value& x) {
  constexpr double kSlopeAtZero = 2 * std::numbers::inv_sqrtpi;
  const Value xx = square(x);
  Value series = xx * (-1.0 / 1320) + 1.0 / 216;
  for (const double coefficient : {-1.0 / 42, 1.0 / 10, -1.0 / 3, 1.0}) {
    series = series * xx + coefficient;
  }
  const Value y =
      where(0.25 > xx, x * kSlopeAtZero * series, 2 * normalCdf(x * std::numbers::sqrt2) - 1);
  return compiler::withGradient(y.named("erf"), x,
                                [](const Value& operand, const Value& /*y*/, const Value& dy) {
                                  return dy * kSlopeAtZero * exp(-square(operand));
                                });
}

// The usual constant exponents need no logarithm, which makes them cheaper and more accurate.
Value ops::pow(const Value& base, const Value& exponent) {
  const std::optional<double> constant = compiler::GraphAccess::number(exponent);
  if (constant == 2) {
    return square(base);
  }
  if (constant == 3) {
    return square(base) * base;
  }
  if (constant == -1) {
    return 1 / base;
  }
  if (constant == 0.5) {
    return sqrt(base);
  }
  if (constant == -0.5) {
    return rsqrt(base);
  }
  return applyPointwise(PointwiseOp::Pow, {base, exponent});
}

Value ops::silu(const Value& x) { return (x * sigmoid(x)).named("silu"); }

// (1 + tanh(u)) / 2 is sigmoid(2 u), which is cheaper and does not cancel for negative x.
Value ops::geluTanh(const Value& x) {
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return (x * sigmoid(x * (square(x) * (0.044715 * kScale) + kScale))).named("gelu");
}

// An infinite maximum is not subtracted, since that would turn an infinite result into NaN.
Value ops::logSumExp(const Value& x, const Axes& axes) {
  const Value largest = detach(max(x, axes));
  const Value shift = where(equal(abs(largest), INFINITY), 0, largest);
  return (log(sum(exp(x - shift), axes)) + shift).named("log_sum_exp");
}

}  // namespace nvfuser_bench
