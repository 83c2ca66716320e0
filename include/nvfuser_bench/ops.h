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

// `x`, written to memory without gaps and in the order of `axes`. Any other result is laid out like
// the inputs that it is computed from.
Value contiguous(const Value& x, const Axes& axes);

// Looks up `indices`, which are int32 or int64, along `axis` of `table`. Their axes take its place,
// except for those that the table has too: along these, each index looks in its own part of the
// table. An index out of range is an error, unless it is `ignored`, which gives 0.
Value gather(const Value& table, const std::string& axis, const Value& indices,
             std::optional<int64_t> ignored = std::nullopt);

// The opposite: adds each of `values` at its index along `axis`, which takes the place of the
// indices' axes `summed`. The order of the additions is fixed, so the result is repeatable.
Value scatterAdd(const Value& values, const Axes& summed, const Value& indices, const NewAxis& axis,
                 std::optional<int64_t> ignored = std::nullopt);

// Minus infinity from position `lengths` on along `key`. A length out of range is an error.
Value padded(const Value& scores, const std::string& key, const Value& lengths);

// The mean of logSumExp(logits) - logits[label], over the labels that are not `ignored`.
Value crossEntropy(const Value& logits, const std::string& classes, const Value& labels,
                   int64_t ignored = -100);

// Keeps the result of a matmul from being stored whole. The kernels that make and use it run in
// chunks, and a backward pass computes it again.
Value inChunks(const Value& product);

}  // namespace nvfuser_bench::ops
