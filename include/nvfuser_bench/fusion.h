// Public: the language that setup functions are written in.
//
// Every tensor axis has a name, and axes of one name have one size. Operands are matched by axis
// name, so broadcasting needs no code. Arithmetic is float32 whatever the storage type.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace nvfuser_bench {

namespace compiler {
struct Graph;
struct GraphAccess;
}  // namespace compiler

// A fault in what the user wrote or asked for. Faults of this library are std::logic_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An integer is exact as an index and in a comparison, and a float32 in any other arithmetic. The
// 8-bit types are PyTorch's float8_e4m3fn and float8_e5m2.
enum class DataType { Float, Half, BFloat16, Bool, Int32, Int64, Float8E4M3, Float8E5M2 };

using Axes = std::vector<std::string>;

// A tensor in a Fusion, or a number.
class Value {
 public:
  Value(double number) : number_(number) {}  // NOLINT(google-explicit-constructor): for `x * 2`

  Axes axes() const;
  DataType dtype() const;

  // Names this value in the printed IR and the generated source.
  Value named(const std::string& name) const;

 private:
  friend struct compiler::GraphAccess;
  Value(std::shared_ptr<compiler::Graph> graph, int node) : graph_(std::move(graph)), node_(node) {}

  std::shared_ptr<compiler::Graph> graph_;
  int node_ = -1;
  double number_ = 0;
};

// A computation under construction. Inputs and outputs are passed in the order of declaration.
class Fusion {
 public:
  Fusion();

  Value input(const std::string& name, DataType dtype, const Axes& axes);
  void output(const std::string& name, const Value& value);

 private:
  friend struct compiler::GraphAccess;
  std::shared_ptr<compiler::Graph> graph_;
};

// Overwrites an input in place. Every read of the input still sees its old value.
void update(const Value& input, const Value& next);

// Refuses shapes at which `axes` span fewer than `minimum` elements.
void requireCount(const Value& x, const Axes& axes, int64_t minimum, const std::string& reason);

// The number of elements that `axes` span.
Value count(const Value& x, const Axes& axes);

// 0, 1, 2, ... along one of the axes of `x`. Exact up to 2^24.
Value position(const Value& x, const std::string& axis);

// Rounds to `dtype`. An output is stored in the type of its value.
Value cast(const Value& x, DataType dtype);

// Repeats or transposes `x` to have exactly `axes`, in that order.
Value broadcast(const Value& x, const Axes& axes);

// Views, which move no data. The first gives an axis a second name, so that a tensor can meet
// itself. The second takes apart an axis whose size must be `parts`.
Value renamed(const Value& x, const std::string& from, const std::string& to);
std::vector<Value> unbind(const Value& x, const std::string& axis, int parts);

// A matrix product with the axes `result`, summed over the other axes, which both operands must
// have. A float32 operand is rounded to the other's 16-bit type, and the result may be too.
Value matmul(const Value& a, const Value& b, const Axes& result);
Value matmul(const Value& a, const Value& b, const Value& bias, const Axes& result);

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& x);
Value square(const Value& x);
Value sqrt(const Value& x);
Value rsqrt(const Value& x);
Value abs(const Value& x);
Value exp(const Value& x);
Value log(const Value& x);
Value tanh(const Value& x);
Value normalCdf(const Value& x);
Value maximum(const Value& a, const Value& b);
// Comparisons give 1 or 0, and `where` takes anything but 0 as true.
Value operator>(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);
Value where(const Value& condition, const Value& ifTrue, const Value& ifFalse);

// `x` as a constant: no gradient flows back through it.
Value detach(const Value& x);

// Zeroes each element with probability `p`, rounded to a multiple of 2^-16, and divides the others
// by 1 - p. Each run draws a new mask, and a backward pass uses its forward pass's.
Value dropout(const Value& x, double p);

// Reductions drop `axes` from their result.
Value sum(const Value& x, const Axes& axes);
Value max(const Value& x, const Axes& axes);

struct MeanAndVariance {
  Value mean;
  Value variance;  // divided by the count, not by one less
};
// Takes one pass, and stays accurate where the mean dwarfs the spread.
MeanAndVariance meanAndVariance(const Value& x, const Axes& axes);

// Composite operators: plain functions over the primitives above.

Value mean(const Value& x, const Axes& axes);

Value relu(const Value& x);
Value sigmoid(const Value& x);
Value gelu(const Value& x);  // the exact one, not the tanh form
Value softmax(const Value& x, const Axes& axes);
// As attention needs it: zeros, not NaN, where every element is minus infinity.
Value maskedSoftmax(const Value& x, const Axes& axes);
// Minus infinity where the position along `key` is past that along `query`.
Value causal(const Value& scores, const std::string& query, const std::string& key);

// These two normalise over the axes of `weight`.
Value layerNorm(const Value& x, const Value& weight, const Value& bias, double eps);
Value rmsNorm(const Value& x, const Value& weight, double eps);

// Training mode. Reduces every axis that `weight` lacks, and updates the running statistics.
Value batchNorm(const Value& x, const Value& weight, const Value& bias, const Value& runningMean,
                const Value& runningVariance, double momentum, double eps);

}  // namespace nvfuser_bench
