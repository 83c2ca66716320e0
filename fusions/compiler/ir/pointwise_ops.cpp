#include "fusions/compiler/ir/pointwise_ops.h"

#include <numbers>

#include "base/errors.h"

namespace nvfuser_bench::compiler {

namespace {

using Gradients = std::vector<Value>;
using At = const Site&;

constexpr bool kCostly = true;
constexpr double kInverseRootOfTwoPi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// Equal operands share the gradient.
Value shareOf(const Value& a, const Value& b) { return (a > b) + 0.5 * equal(a, b); }

}  // namespace

const PointwiseOp& pointwiseOp(std::string_view name) {
  // clang-format off
  static const std::vector<PointwiseOp> kOps{
      {"add", 2, "$0 + $1", "$0 + $1", [](At s) { return Gradients{s.dy, s.dy}; }},
      {"sub", 2, "$0 - $1", "$0 - $1", [](At s) { return Gradients{s.dy, -s.dy}; }},
      {"mul", 2, "$0 * $1", "$0 * $1",
       [](At s) { return Gradients{s.dy * s.x[1], s.dy * s.x[0]}; }},
      {"div", 2, "$0 / $1", "$0 / $1",
       [](At s) { return Gradients{s.dy / s.x[1], -(s.dy * s.y / s.x[1])}; }, kCostly},
      {"neg", 1, "-$0", "-$0", [](At s) { return Gradients{-s.dy}; }},
      {"square", 1, "$0 * $0", "$0 * $0", [](At s) { return Gradients{2 * s.dy * s.x[0]}; }},
      {"sqrt", 1, "sqrt($0)", "sqrtf($0)",
       [](At s) { return Gradients{0.5 * s.dy / s.y}; }, kCostly},
      {"rsqrt", 1, "splat(1.0f) / sqrt($0)", "rsqrtf($0)",
       [](At s) { return Gradients{-0.5 * s.dy * s.y * square(s.y)}; }, kCostly},
      {"abs", 1, "abs($0)", "fabsf($0)",
       [](At s) { return Gradients{s.dy * ((s.x[0] > 0) - (0 > s.x[0]))}; }},
      {"exp", 1, "exp($0)", "exponential($0)", [](At s) { return Gradients{s.dy * s.y}; }, kCostly},
      {"log", 1, "log($0)", "logf($0)", [](At s) { return Gradients{s.dy / s.x[0]}; }, kCostly},
      {"tanh", 1, "tanh($0)", "tanhf($0)",
       [](At s) { return Gradients{s.dy * (1 - square(s.y))}; }, kCostly},
      {"normal_cdf", 1, "normalCdf($0)", "normalCdf($0)",
       [](At s) { return Gradients{s.dy * kInverseRootOfTwoPi * exp(-0.5 * square(s.x[0]))}; },
       kCostly},
      {"gelu_slope", 1, "geluSlope($0)", "geluSlope($0)", nullptr, kCostly},
      {"maximum", 2, "maximum($0, $1)", "maximum($0, $1)",
       [](At s) {
         return Gradients{s.dy * shareOf(s.x[0], s.x[1]), s.dy * shareOf(s.x[1], s.x[0])};
       }},
      {"greater", 2, "greater($0, $1)", "greater($0, $1)", nullptr},
      {"equal", 2, "equal($0, $1)", "equal($0, $1)", nullptr},
      {"where", 3, "where($0, $1, $2)", "where($0, $1, $2)",
       [](At s) { return Gradients{0, where(s.x[0], s.dy, 0), where(s.x[0], 0, s.dy)}; }},
      {"detach", 1, "$0", "$0", nullptr},
      {"fma", 3, "multiplyAdd($0, $1, $2)", "multiplyAdd($0, $1, $2)", nullptr},  // made last
  };
  // clang-format on
  for (const PointwiseOp& op : kOps) {
    if (op.name == name) {
      return op;
    }
  }
  throw std::logic_error(concat("internal error: no pointwise operator ", name));
}

}  // namespace nvfuser_bench::compiler
