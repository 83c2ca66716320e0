// The functions of single elements. To add one, add an enumerator here and its row in
// pointwise_ops.cpp. The row gives the passes and both back ends all that they need.
#pragma once

#include <string_view>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::compiler {

enum class PointwiseOp {
  Add,
  Sub,
  Mul,
  Div,
  Neg,
  Square,
  Sqrt,
  Rsqrt,
  FiniteRsqrt,  // NaN for an infinity, where Rsqrt gives 0
  Abs,
  Exp,
  Log,
  Tanh,
  Sin,
  Cos,
  Pow,
  NormalCdf,
  GeluSlope,  // the derivative of GELU
  Maximum,
  Greater,
  Equal,
  Where,
  Detach,
  Fma,  // a * b + c with one rounding; only the contract pass creates it
};

// What a gradient rule works from, for y = f(x[0], x[1], ...).
struct Site {
  std::vector<Value> x;
  Value y;
  Value dy;  // the gradient of y
};

// Returns the gradient of each operand, with the result's axes. An operand that gets no gradient
// has a plain number in its place.
using GradientRule = std::vector<Value> (*)(const Site&);

struct PointwiseInfo {
  std::string_view name;  // in the printed IR and in generated source
  size_t arity;
  // The C++ expression for each back end, in which $0 is the first operand.
  std::string_view cpu;
  std::string_view cuda;
  GradientRule gradient;  // null if the gradient is zero everywhere
  bool costly = false;    // keeping the result is cheaper than computing it twice
  bool givesZeroOrOne = false;
};

PointwiseInfo info(PointwiseOp op);

}  // namespace nvfuser_bench::compiler
