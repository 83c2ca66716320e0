#include "fusions/compiler/ir/pointwise_ops.h"

#include <numbers>

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench::compiler {

namespace {

using Gradients = std::vector<Value>;
using At = const Site&;

constexpr bool kCheap = false;
constexpr bool kCostly = true;
constexpr bool kZeroOrOne = true;
constexpr double kInverseRootOfTwoPi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// The share of maximum(a, b)'s gradient that goes to `a`: all, none, or half on a tie.
Value shareOf(const Value& a, const Value& b) { return (a > b) + 0.5 * equal(a, b); }

Gradients rsqrtGradient(At s) { return {-0.5 * s.dy * s.y * square(s.y)}; }

// `factor` times the standard normal density at `x`.
Value timesDensity(const Value& factor, const Value& x) {
  return factor * kInverseRootOfTwoPi * exp(-0.5 * square(x));
}

// The two special cases are 0 times infinity. They give 0, as in PyTorch.
Gradients gradientsOfPower(At s) {
  const Value& base = s.x[0];
  const Value& exponent = s.x[1];
  const Value isFlatAtZero = where(0 > exponent, 0, equal(base, 0));
  return {s.dy * where(equal(exponent, 0), 0, exponent * ops::pow(base, exponent - 1)),
          s.dy * where(isFlatAtZero, 0, s.y * log(base))};
}

}  // namespace

PointwiseInfo info(PointwiseOp op) {
  // clang-format off
  switch (op) {
    case PointwiseOp::Add:
      return {"add", 2, "$0 + $1", "$0 + $1", [](At s) { return Gradients{s.dy, s.dy}; }};
    case PointwiseOp::Sub:
      return {"sub", 2, "$0 - $1", "$0 - $1", [](At s) { return Gradients{s.dy, -s.dy}; }};
    case PointwiseOp::Mul:
      return {"mul", 2, "$0 * $1", "$0 * $1",
              [](At s) { return Gradients{s.dy * s.x[1], s.dy * s.x[0]}; }};
    case PointwiseOp::Div:
      return {"div", 2, "$0 / $1", "$0 / $1",
              [](At s) { return Gradients{s.dy / s.x[1], -(s.dy * s.y / s.x[1])}; }, kCostly};
    case PointwiseOp::Neg:
      return {"neg", 1, "-$0", "-$0", [](At s) { return Gradients{-s.dy}; }};
    case PointwiseOp::Square:
      return {"square", 1, "$0 * $0", "$0 * $0", [](At s) { return Gradients{2 * s.dy * s.x[0]}; }};
    case PointwiseOp::Sqrt:
      return {"sqrt", 1, "sqrt($0)", "sqrtf($0)",
              [](At s) { return Gradients{0.5 * s.dy / s.y}; }, kCostly};
    case PointwiseOp::Rsqrt:
      return {"rsqrt", 1, "splat(1.0f) / sqrt($0)", "rsqrtf($0)", rsqrtGradient, kCostly};
    case PointwiseOp::FiniteRsqrt:
      return {"finite_rsqrt", 1, "(splat(1.0f) + $0 * splat(0.0f)) / sqrt($0)",
              "fmaf($0, 0.0f, rsqrtf($0))", rsqrtGradient, kCostly};
    case PointwiseOp::Abs:
      return {"abs", 1, "abs($0)", "fabsf($0)",
              [](At s) { return Gradients{s.dy * ((s.x[0] > 0) - (0 > s.x[0]))}; }};
    case PointwiseOp::Exp:
      return {"exp", 1, "exp($0)", "exponential($0)",
              [](At s) { return Gradients{s.dy * s.y}; }, kCostly};
    case PointwiseOp::Log:
      return {"log", 1, "log($0)", "logf($0)",
              [](At s) { return Gradients{s.dy / s.x[0]}; }, kCostly};
    case PointwiseOp::Tanh:
      return {"tanh", 1, "tanh($0)", "tanhf($0)",
              [](At s) { return Gradients{s.dy * (1 - square(s.y))}; }, kCostly};
    case PointwiseOp::Sin:
      return {"sin", 1, "sin($0)", "sinf($0)",
              [](At s) { return Gradients{s.dy * ops::cos(s.x[0])}; }, kCostly};
    case PointwiseOp::Cos:
      return {"cos", 1, "cos($0)", "cosf($0)",
              [](At s) { return Gradients{-(s.dy * ops::sin(s.x[0]))}; }, kCostly};
    case PointwiseOp::Pow:
      return {"pow", 2, "pow($0, $1)", "powf($0, $1)", gradientsOfPower, kCostly};
    case PointwiseOp::NormalCdf:
      return {"normal_cdf", 1, "normalCdf($0)", "normalCdf($0)",
              [](At s) { return Gradients{timesDensity(s.dy, s.x[0])}; }, kCostly};
    case PointwiseOp::GeluSlope:
      return {"gelu_slope", 1, "geluSlope($0)", "geluSlope($0)",
              [](At s) { return Gradients{timesDensity(s.dy * (2 - square(s.x[0])), s.x[0])}; },
              kCostly};
    case PointwiseOp::Maximum:
      return {"maximum", 2, "maximum($0, $1)", "maximum($0, $1)", [](At s) {
                return Gradients{s.dy * shareOf(s.x[0], s.x[1]), s.dy * shareOf(s.x[1], s.x[0])};
              }};
    case PointwiseOp::Greater:
      return {"greater", 2, "greater($0, $1)", "greater($0, $1)", nullptr, kCheap, kZeroOrOne};
    case PointwiseOp::Equal:
      return {"equal", 2, "equal($0, $1)", "equal($0, $1)", nullptr, kCheap, kZeroOrOne};
    case PointwiseOp::Where:
      return {"where", 3, "where($0, $1, $2)", "where($0, $1, $2)",
              [](At s) { return Gradients{0, where(s.x[0], s.dy, 0), where(s.x[0], 0, s.dy)}; }};
    case PointwiseOp::Detach:
      return {"detach", 1, "$0", "$0", nullptr};
    case PointwiseOp::Fma:
      return {"fma", 3, "multiplyAdd($0, $1, $2)", "multiplyAdd($0, $1, $2)",
              [](At s) { return Gradients{s.dy * s.x[1], s.dy * s.x[0], s.dy}; }};
  }
  // clang-format on
  throw std::logic_error("internal error: no such pointwise operator");
}

}  // namespace nvfuser_bench::compiler
