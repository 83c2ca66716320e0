// The values of a region while it is lowered. An operator unifies its dimensions at once, but its
// Value can only be made when all axes have their final names. So each term holds a function.
//
// A join would go through memory. Elementwise operators therefore apply to each of its pieces, and
// take matching slices of their other operands. That keeps RoPE in one kernel:
//
//   x * cos + cat(-x2, x1) * sin   becomes   cat(x1 * cos1 - x2 * sin1, x2 * cos2 + x1 * sin2)
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/dimensions.h"

namespace nvfuser_bench::capture {

using Values = std::vector<Value>;
using Formula = std::function<Value(const Values&)>;

struct Expression;
using SharedExpression = std::shared_ptr<Expression>;

struct Expression {
  Dims varies;  // It is the same along any other dimension.
  std::function<Value()> compute;
  bool isProduct = false;  // A product is stored in the order of its axes.
  // Set for an elementwise function.
  std::vector<SharedExpression> operands{};
  Formula formula{};
  // Set for a join of `operands`, which have `pieceDims` in place of `joined`.
  Dim joined = -1;
  Dims pieceDims{};

  std::optional<Value> computed{};

  Value value() { return computed ? *computed : *(computed = compute()); }
};

// One of ATen's tensors. Its views share the expression.
struct Term {
  Dims dims;
  SharedExpression expression;

  Value value() const { return expression->value(); }
  int rank() const { return static_cast<int>(dims.size()); }
};

// The name of every piece of size 1, which has no axis outside a slice or a join.
constexpr const char* kUnitAxis = "one";

class Terms : public Dimensions {
 public:
  static Term make(const Dims& dims, std::function<Value()> compute);
  // A number that fills a whole tensor. Unlike a plain one, it can be an operator's only operand.
  Term filled(const Dims& dims, double number);

  // Matches dimensions from the last one on, as ATen broadcasts, and returns the result's.
  Dims align(const std::vector<Dims>& operands);
  Term elementwise(const std::vector<Term>& operands, const Formula& formula);

  // Cuts dimension `position` into `pieces`, and returns the one numbered `index`.
  Term slice(const Term& term, int position, const Dims& pieces, int index);
  Term concatenate(const std::vector<Term>& pieces, int position, DataType dtype);

  // Refuses if what has been unified so far gives one axis two meanings in these terms.
  void requireDistinctAxes(const std::vector<Dims>& terms) const;

  // These make Values, so they may be called only from a term's function.
  Value constant(double number) const;
  // Fixes the size of an axis that no input has, and returns its name.
  std::string sizedAxis(const ops::NewAxis& axis) const;
  // The term's value with all the axes of `dims`, even those along which it does not vary.
  Value spread(const Term& term, const Dims& dims) const;
  Value spread(const Term& term) const { return spread(term, term.dims); }
  // A join as it lies in memory, with its axes in the given order.
  Value stored(const Expression& join, const Axes& order, DataType dtype) const;

  // Gives those their fusion, through any value of it.
  void bindTo(const Value& value) { anchor_ = value; }

 private:
  SharedExpression apply(const std::vector<SharedExpression>& operands, const Formula& formula);
  SharedExpression sliceOf(const SharedExpression& whole, Dim dim, const Dims& pieces, int index);
  SharedExpression joinOf(const std::vector<SharedExpression>& pieces, const Dims& pieceDims,
                          Dim joined, DataType dtype);
  std::string axisOfPiece(Dim dim) const;

  std::map<std::tuple<SharedExpression, Dim, Dims, int>, SharedExpression> slices_;
  // The dimensions of each operand that was cut to fit a join, and those of the join's pieces.
  std::set<std::pair<Dims, Dims>> cuts_;
  int applications_ = 0;
  Value anchor_ = 0;
};

// These two add no node where `x` already is as asked.
Value withAxes(const Value& x, const Axes& axes);
Value withType(const Value& x, DataType dtype);

}  // namespace nvfuser_bench::capture
