// The views and joins of the public language. They check their arguments, and record what they
// imply about the sizes of axes.
#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/extents.h"
#include "fusions/compiler/ir/graph_access.h"
#include "fusions/compiler/ir/printer.h"
#include "fusions/compiler/ir/views.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

using compiler::checkHasAxis;

namespace {

constexpr int kMaxParts = 64;

// `x` must be a tensor.
compiler::SizeRules& sizeRulesOf(const Value& x) { return compiler::GraphAccess::graph(x)->sizes; }

void checkLacksAxis(const char* operation, const Value& x, const std::string& axis) {
  compiler::checkName(axis);
  if (contains(x.axes(), axis)) {
    refuse(operation, ": [", join(x.axes(), ", "), "] already has the axis '", axis, "'");
  }
}

void checkPartCount(const char* operation, int64_t parts) {
  if (parts < 1 || parts > kMaxParts) {
    refuse(operation, ": takes 1 to ", kMaxParts, " parts, not ", parts);
  }
}

void checkDistinct(const char* operation, const Axes& axes) {
  if (unionOf({}, axes) != axes) {
    refuse(operation, ": [", join(axes, ", "), "] repeats an axis");
  }
}

void fixSize(const char* operation, const Value& x, const std::string& axis, int64_t size) {
  if (size < 0 || size > compiler::kMaxElements) {
    refuse(operation, ": '", axis, "' cannot have the size ", size);
  }
  if (const int64_t known = sizeRulesOf(x).fixed.emplace(axis, size).first->second; known != size) {
    refuse(operation, ": '", axis, "' cannot have both ", known, " and ", size, " parts");
  }
}

// Returns the names of `parts`, which are to replace `axis` of `x`.
Axes declareParts(const char* operation, const Value& x, const std::string& axis,
                  const std::vector<ops::NewAxis>& parts) {
  checkHasAxis(operation, x, axis);
  checkPartCount(operation, std::ssize(parts));
  for (const ops::NewAxis& part : parts) {
    compiler::declareAxis(operation, x, part);
  }
  return mapped(parts, [](const ops::NewAxis& part) { return part.name; });
}

void checkSized(const char* operation, const Value& x, const Axes& parts) {
  const Axes unknown = without(unionOf({}, parts), compiler::GraphAccess::graph(x)->sizedAxes());
  if (!unknown.empty()) {
    refuse(operation, ": the sizes of [", join(unknown, ", "),
           "] are unknown; give all but one a size, or first declare an input that has them");
  }
}

// Adds a join, once each operand has proved to be the matching view of the result.
Value addJoin(const char* operation, compiler::Node whole, const std::vector<Value>& values) {
  whole.dtype = values[0].dtype();
  for (int index = 0; index < std::ssize(values); ++index) {
    const Axes wanted = axesOfView(whole.axes, viewOfOperand(whole, index));
    const Value& value = values[index];
    compiler::checkCanBeCopied(operation, value);
    if (!std::ranges::is_permutation(value.axes(), wanted) || value.dtype() != whole.dtype) {
      refuse(operation, ": value ", index, " must be ", compiler::printType(whole.dtype, wanted),
             ", not ", compiler::printType(value.dtype(), value.axes()));
    }
  }
  return compiler::addNode(whole, values);
}

}  // namespace

void compiler::checkHasAxis(const char* operation, const Value& x, const std::string& axis) {
  if (!contains(x.axes(), axis)) {
    refuse(operation, ": '", axis, "' is none of the axes [", join(x.axes(), ", "), "]");
  }
}

void compiler::declareAxis(const char* operation, const Value& x, const ops::NewAxis& axis) {
  checkLacksAxis(operation, x, axis.name);
  if (axis.size) {
    fixSize(operation, x, axis.name, *axis.size);
  }
}

Value renamed(const Value& x, const std::string& from, const std::string& to) {
  checkHasAxis("renamed", x, from);
  checkLacksAxis("renamed", x, to);
  const compiler::Renaming renaming{from, to};
  appendUnique(sizeRulesOf(x).renamings, renaming);
  return compiler::namedAfter(compiler::addView(x, renaming), x);
}

std::vector<Value> unbind(const Value& x, const std::string& axis, int parts) {
  checkHasAxis("unbind", x, axis);
  checkPartCount("unbind", parts);
  fixSize("unbind", x, axis, parts);
  std::vector<Value> values;
  values.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    values.push_back(compiler::addView(x, compiler::Part{axis, part}));
  }
  return values;
}

Value ops::splitAxis(const Value& x, const std::string& axis, const std::vector<NewAxis>& factors) {
  const compiler::Factors rule{axis, declareParts("splitAxis", x, axis, factors)};
  checkDistinct("splitAxis", rule.parts);
  appendUnique(sizeRulesOf(x).products, rule);
  checkSized("splitAxis", x, rule.parts);
  return compiler::namedAfter(compiler::addView(x, rule), x);
}

std::vector<Value> ops::slices(const Value& x, const std::string& axis,
                               const std::vector<NewAxis>& pieces) {
  const compiler::Pieces rule{axis, declareParts("slices", x, axis, pieces)};
  appendUnique(sizeRulesOf(x).sums, rule);
  checkSized("slices", x, rule.parts);
  std::vector<Value> values;
  values.reserve(pieces.size());
  for (int index = 0; index < std::ssize(pieces); ++index) {
    values.push_back(compiler::namedAfter(compiler::addView(x, compiler::Piece{rule, index}), x));
  }
  return values;
}

Value ops::mergeAxes(const Value& x, const Axes& factors, const std::string& axis) {
  checkPartCount("mergeAxes", std::ssize(factors));
  checkDistinct("mergeAxes", factors);
  for (const std::string& factor : factors) {
    checkHasAxis("mergeAxes", x, factor);
  }
  checkLacksAxis("mergeAxes", x, axis);
  const compiler::Factors rule{axis, factors};
  appendUnique(sizeRulesOf(x).products, rule);
  Axes axes = x.axes();
  axes[indexOf(axes, factors[0])] = axis;
  return addJoin("mergeAxes",
                 {.op = compiler::Op::Merge, .axes = without(axes, factors), .attributes = rule},
                 {x});
}

Value ops::concatenate(const std::vector<Value>& values, const Axes& pieces,
                       const std::string& axis) {
  checkPartCount("concatenate", std::ssize(values));
  if (pieces.size() != values.size()) {
    refuse("concatenate: needs one axis for each of its ", values.size(), " values, not [",
           join(pieces, ", "), "]");
  }
  for (size_t i = 0; i < values.size(); ++i) {
    checkHasAxis("concatenate", values[i], pieces[i]);
    checkLacksAxis("concatenate", values[i], axis);
  }
  const compiler::Pieces rule{axis, pieces};
  appendUnique(sizeRulesOf(values[0]).sums, rule);
  Axes axes = values[0].axes();
  axes[indexOf(axes, pieces[0])] = axis;
  return addJoin("concatenate", {.op = compiler::Op::Concatenate, .axes = axes, .attributes = rule},
                 values);
}

// A concatenation of one piece, since a join's buffer is dense in the order of its own axes.
Value ops::contiguous(const Value& x, const Axes& axes) {
  if (axes.empty() || !std::ranges::is_permutation(axes, x.axes())) {
    refuse("contiguous: needs the axes [", join(x.axes(), ", "), "] in any order, not [",
           join(axes, ", "), "]");
  }
  const compiler::Pieces whole{axes.back(), {axes.back()}};
  return addJoin("contiguous", {.op = compiler::Op::Concatenate, .axes = axes, .attributes = whole},
                 {x});
}

Value ops::stack(const std::vector<Value>& values, const std::string& axis) {
  checkPartCount("stack", std::ssize(values));
  checkLacksAxis("stack", values[0], axis);
  const Value result = addJoin("stack",
                               {.op = compiler::Op::Stack,
                                .axes = unionOf({axis}, values[0].axes()),
                                .attributes = compiler::Along{axis}},
                               values);
  fixSize("stack", result, axis, std::ssize(values));
  return result;
}

}  // namespace nvfuser_bench
