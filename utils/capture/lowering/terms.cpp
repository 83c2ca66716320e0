#include "utils/capture/lowering/terms.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/graph_access.h"

namespace nvfuser_bench::capture {

Value withAxes(const Value& x, const Axes& axes) {
  return x.axes() == axes ? x : broadcast(x, axes);
}

Value withType(const Value& x, DataType dtype) { return x.dtype() == dtype ? x : cast(x, dtype); }

Term Terms::make(const Dims& dims, std::function<Value()> compute) {
  return {dims, std::make_shared<Expression>(Expression{dims, std::move(compute)})};
}

Term Terms::filled(const Dims& dims, double number) {
  return {dims, make({}, [=, this] { return constant(number); }).expression};
}

Value Terms::constant(double number) const {
  const auto& graph = compiler::GraphAccess::graph(anchor_);
  return compiler::GraphAccess::value(graph, compiler::GraphAccess::node(graph, number));
}

std::string Terms::sizedAxis(const ops::NewAxis& axis) const {
  compiler::declareAxis("sizedAxis", constant(0), axis);
  return axis.name;
}

Value Terms::spread(const Term& term, const Dims& dims) const {
  const Value value = term.value();
  return isSubset(axesOf(dims), value.axes())
             ? value
             : broadcast(value, unionOf(axesOf(dims), value.axes()));
}

Dims Terms::align(const std::vector<Dims>& operands) {
  Dims result = std::ranges::max(operands, {}, &Dims::size);
  for (const Dims& dims : operands) {
    auto shared = result.rbegin();
    for (auto own = dims.rbegin(); own != dims.rend(); ++own, ++shared) {
      if (sizeOf(*shared) == 1) {
        *shared = *own;
      } else if (sizeOf(*own) > 1) {
        unify({*shared}, {*own});
      }
    }
  }
  return result;
}

Term Terms::elementwise(const std::vector<Term>& operands, const Formula& formula) {
  const Dims dims = align(mapped(operands, std::mem_fn(&Term::dims)));
  return {dims, apply(mapped(operands, std::mem_fn(&Term::expression)), formula)};
}

SharedExpression Terms::apply(const std::vector<SharedExpression>& operands,
                              const Formula& formula) {
  // Joins of joins have exponentially many pieces.
  constexpr int kMostApplications = 5000;
  if (++applications_ > kMostApplications) {
    refuse("its joins have too many pieces");
  }
  const auto isJoin = [](const SharedExpression& each) { return !each->pieceDims.empty(); };
  if (const auto found = std::ranges::find_if(operands, isJoin); found != operands.end()) {
    const Expression& join = **found;
    for (const SharedExpression& operand : operands) {
      cuts_.emplace(operand->varies, join.pieceDims);
    }
    std::vector<SharedExpression> pieces;
    pieces.reserve(join.pieceDims.size());
    for (int index = 0; index < std::ssize(join.pieceDims); ++index) {
      const auto pieceOf = [&](const SharedExpression& operand) {
        return sliceOf(operand, join.joined, join.pieceDims, index);
      };
      pieces.push_back(apply(mapped(operands, pieceOf), formula));
    }
    return joinOf(pieces, join.pieceDims, join.joined, DataType::Float);
  }
  Dims varies;
  for (const SharedExpression& operand : operands) {
    varies = unionOf(varies, operand->varies);
  }
  const auto compute = [=] { return formula(mapped(operands, std::mem_fn(&Expression::value))); };
  return std::make_shared<Expression>(
      Expression{.varies = varies, .compute = compute, .operands = operands, .formula = formula});
}

void Terms::requireDistinctAxes(const std::vector<Dims>& terms) const {
  const auto repeats = [&](const Dims& dims) {
    return unionOf({}, leavesOf(dims)) != leavesOf(dims);
  };
  if (anyOf(terms, repeats) ||
      anyOf(cuts_, [&](const auto& cut) { return overlap(cut.first, cut.second); })) {
    refuse("it matches two dimensions of one tensor");
  }
}

std::string Terms::axisOfPiece(Dim dim) const {
  return sizeOf(dim) == 1 ? kUnitAxis : axesOf({dim}).at(0);
}

SharedExpression Terms::sliceOf(const SharedExpression& whole, Dim dim, const Dims& pieces,
                                int index) {
  if (!overlap(whole->varies, {dim})) {
    return whole;
  }
  if (!whole->pieceDims.empty() && overlap({whole->joined}, {dim}) &&
      sizesOf(whole->pieceDims) == sizesOf(pieces)) {
    unify({whole->pieceDims[index]}, {pieces[index]});
    return whole->operands[index];
  }
  SharedExpression& slice = slices_[{whole, dim, pieces, index}];
  if (!slice && whole->formula) {
    const auto ofOperand = [&](const auto& each) { return sliceOf(each, dim, pieces, index); };
    slice = apply(mapped(whole->operands, ofOperand), whole->formula);
  } else if (!slice) {
    const Dims varies = unionOf(without(leavesOf(whole->varies), leavesOf({dim})), {pieces[index]});
    slice = make(varies, [=, this] {
              const auto named = [&](Dim piece) { return ops::NewAxis(axisOfPiece(piece)); };
              const Value x = whole->value();
              const Value all = withAxes(x, unionOf(x.axes(), {axisOfPiece(dim)}));
              const Value piece = ops::slices(all, axisOfPiece(dim), mapped(pieces, named))[index];
              return sizeOf(pieces[index]) == 1 ? unbind(piece, kUnitAxis, 1)[0] : piece;
            }).expression;
  }
  return slice;
}

Term Terms::slice(const Term& term, int position, const Dims& pieces, int index) {
  if (pieces.size() == 1) {
    return term;
  }
  keepSingle(term.dims[position]);
  std::ranges::for_each(pieces, [&](Dim piece) { keepSingle(piece); });
  Dims dims = term.dims;
  dims[position] = pieces[index];
  return {dims, sliceOf(term.expression, term.dims[position], pieces, index)};
}

SharedExpression Terms::joinOf(const std::vector<SharedExpression>& pieces, const Dims& pieceDims,
                               Dim joined, DataType dtype) {
  Dims varies;
  for (size_t i = 0; i < pieces.size(); ++i) {
    varies = unionOf(varies, without(leavesOf(pieces[i]->varies), leavesOf({pieceDims[i]})));
  }
  varies.push_back(joined);
  auto join = std::make_shared<Expression>(Expression{.varies = varies,
                                                      .compute = {},
                                                      .operands = pieces,
                                                      .joined = joined,
                                                      .pieceDims = pieceDims});
  join->compute = [=, this, self = join.get()] {
    return stored(*self, unionOf({}, axesOf(self->varies)), dtype);
  };
  return join;
}

Term Terms::concatenate(const std::vector<Term>& pieces, int position, DataType dtype) {
  if (pieces.size() == 1) {
    return pieces[0];
  }
  Dims dims = pieces.at(0).dims;
  Dims pieceDims;
  int64_t size = 0;
  for (const Term& piece : pieces) {
    if (piece.dims.size() != dims.size()) {
      refuse("its pieces differ in their number of dimensions");
    }
    for (int i = 0; i < piece.rank(); ++i) {
      i == position ? keepSingle(piece.dims[i]) : unify({dims[i]}, {piece.dims[i]});
    }
    pieceDims.push_back(piece.dims[position]);
    size += sizeOf(pieceDims.back());
  }
  keepSingle(dims[position] = add(size));
  Term joined{dims, joinOf(mapped(pieces, std::mem_fn(&Term::expression)), pieceDims,
                           dims[position], dtype)};
  joined.expression->varies = dims;  // which also gives its order in memory
  return joined;
}

Value Terms::stored(const Expression& join, const Axes& order, DataType dtype) const {
  const std::string axis = axisOfPiece(join.joined);
  const Axes pieceAxes = mapped(join.pieceDims, [&](Dim dim) { return axisOfPiece(dim); });
  Values pieces;
  for (size_t i = 0; i < pieceAxes.size(); ++i) {
    Axes axes = order;
    axes.at(indexOf(axes, axis)) = pieceAxes[i];
    pieces.push_back(withType(withAxes(join.operands[i]->value(), axes), dtype));
  }
  return ops::concatenate(pieces, pieceAxes, axis);
}

}  // namespace nvfuser_bench::capture
