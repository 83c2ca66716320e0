// Public: more operators of the fusion language. They have a namespace of their own, so that they
// hide neither <cmath>'s functions nor yours: write ops::pow(x, 3).
#pragma once

#include <optional>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::ops {

Value sin(const Value& x);
Value cos(const Value& x);
Value erf(const Value& x);
Value pow(const Value& base, const Value& exponent);
Value minimum(const Value& a, const Value& b);

Value silu(const Value& x);
Value geluTanh(const Value& x);  // the tanh form, as in GPT-2
Value logSumExp(const Value& x, const Axes& axes);

// An axis that an operator makes: "member", or with a fixed size {"group", 32}. Without one, its
// size must follow from an input that is already declared, or from the sizes of the other parts.
struct NewAxis {
  NewAxis(const char* axis) : name(axis) {}             // NOLINT(google-explicit-constructor)
  NewAxis(std::string axis) : name(std::move(axis)) {}  // NOLINT(google-explicit-constructor)
  NewAxis(std::string axis, int64_t length) : name(std::move(axis)), size(length) {}

  std::string name;
  std::optional<int64_t> size;
};

// Views, which move no data. The first reshapes `axis` into `factors`, outermost first. The second
// cuts it into consecutive pieces. Pieces with one name have one size, so {"half", "half"} halves.
Value splitAxis(const Value& x, const std::string& axis, const std::vector<NewAxis>& factors);
std::vector<Value> slices(const Value& x, const std::string& axis,
                          const std::vector<NewAxis>& pieces);

// The inverses of splitAxis, slices and unbind. Their result is written to memory, which costs
// nothing if it is an output. So cast the operands, and not the result.
// The new axis takes the place of factors[0], or of pieces[0] in values[0]. A stack's comes first.
Value mergeAxes(const Value& x, const Axes& factors, const std::string& axis);
Value concatenate(const std::vector<Value>& values, const Axes& pieces, const std::string& axis);
Value stack(const std::vector<Value>& values, const std::string& axis);

}  // namespace nvfuser_bench::ops
