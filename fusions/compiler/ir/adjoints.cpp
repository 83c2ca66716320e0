// Reverse-mode differentiation. It visits the nodes from last to first, so a node's gradient (its
// adjoint) is complete before the node hands it to its operands. The gradient rules are written in
// the public language and append ordinary nodes, so later passes treat a backward graph like any
// other.
//
//   Before                          Appended, given dy
//   p = mul(x, w)                   dp = broadcast(dy) to [row, column]
//   y = sum(p) over column          dx = mul(dp, w)
//                                   dw = sum(mul(dp, x)) over row    (w has only [column])
//
// Composite operators such as softmax register a closed form. It replaces the rules of all their
// primitives, because it is cheaper or more accurate.
#include "fusions/compiler/ir/adjoints.h"

#include <utility>

#include "base/algorithms.h"
#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/indexing.h"
#include "fusions/compiler/ir/views.h"

namespace nvfuser_bench::compiler {

namespace {

// The gradients that the parts of one tensor have got so far, by the number of the part.
struct PendingJoin {
  Node join;
  std::map<int, Value> gradients{};
};

class Adjoints {
 public:
  Adjoints(std::shared_ptr<Graph> graph, const std::vector<NodeId>& sources)
      : graph_(std::move(graph)), attentions_(findAttention(*graph_)), varies_(graph_->size()) {
    for (NodeId id = 0; id < std::ssize(varies_); ++id) {
      varies_[id] = contains(sources, id) ||
                    anyOf(node(id).operands, [&](NodeId operand) { return varies_[operand]; });
    }
  }

  // Adds one user's contribution to the gradient of `id`. Where that user broadcast `id`,
  // `gradient` has more axes, which are summed here. A plain number means no gradient.
  void add(NodeId id, const Value& gradient) {
    if (!varies_[id] || !GraphAccess::graph(gradient)) {
      return;
    }
    const Value part = sumOver(gradient, without(gradient.axes(), node(id).axes));
    if (const auto [entry, isFirst] = adjoints_.emplace(id, part); !isFirst) {
      entry->second = entry->second + part;
    }
  }

  std::map<NodeId, Value> propagate() && {
    for (auto id = static_cast<NodeId>(varies_.size()) - 1; id >= 0; --id) {
      joinParts(id);
      if (adjoints_.contains(id) && node(id).op != Op::Input) {
        passBack(id, asGradientOf(id, adjoints_.extract(id).mapped()));
      }
    }
    return std::move(adjoints_);
  }

 private:
  // Returns a copy, because appending to the graph would leave a reference dangling.
  Node node(NodeId id) const { return (*graph_)[id]; }
  Value value(NodeId id) const { return GraphAccess::value(graph_, id); }

  // Names a new gradient after its value, such as grad_scores. Kernels are named after what they
  // write, so this keeps profiles readable.
  Value asGradientOf(NodeId id, const Value& gradient) const {
    const NodeId own = GraphAccess::node(graph_, gradient);
    const bool isNew = own >= std::ssize(varies_) && node(own).name.empty();
    return isNew && !node(id).name.empty() ? gradient.named("grad_" + node(id).name) : gradient;
  }

  // Sums `x`, but first moves out the factors that do not vary along `axes`: sum(a * c) becomes
  // sum(a) * c. Several sums in a norm's gradient then become equal, and simplify merges them into
  // two.
  Value sumOver(const Value& x, const Axes& axes) const {
    if (axes.empty()) {
      return x;
    }
    const Node top = node(GraphAccess::node(graph_, x));
    const auto operand = [&](int index) { return value(top.operands[index]); };
    const auto isFactor = [&](int index) { return !intersects(operand(index).axes(), axes); };
    if (top.is(PointwiseOp::Neg)) {
      return -sumOver(operand(0), axes);
    }
    if ((top.is(PointwiseOp::Mul) || top.is(PointwiseOp::Div)) && isFactor(1)) {
      return applyPointwise(top.get<PointwiseOp>(), {sumOver(operand(0), axes), operand(1)});
    }
    if (top.is(PointwiseOp::Mul) && isFactor(0)) {
      return operand(0) * sumOver(operand(1), axes);
    }
    return sum(x, axes);
  }

  void throughPointwise(NodeId id, const Value& dy) {
    const Node here = node(id);
    const GradientRule rule = info(here.get<PointwiseOp>()).gradient;
    if (rule == nullptr) {
      return;
    }
    const auto operands = mapped(here.operands, [&](NodeId operand) { return value(operand); });
    const std::vector<Value> gradients = rule({operands, value(id), dy});
    for (size_t i = 0; i < gradients.size(); ++i) {
      add(here.operands[i], gradients[i]);
    }
  }

  // Only records the gradient. joinParts() joins it with those of the other parts.
  void throughView(const Node& view, const Value& dy) {
    const auto [join, index] = inverseOf(*graph_, view);
    auto& pending = pendingJoins_[view.operands[0]];
    auto& parts = pending.try_emplace(join.attributes, PendingJoin{join}).first->second.gradients;
    if (const auto [entry, isFirst] = parts.emplace(index, dy); !isFirst) {
      entry->second = entry->second + dy;
    }
  }

  // Each operand gets its own part of the gradient.
  void throughJoin(const Node& join, const Value& dy) {
    for (int index = 0; index < std::ssize(join.operands); ++index) {
      add(join.operands[index], addView(dy, viewOfOperand(join, index)));
    }
  }

  void throughProduct(NodeId id, const Value& gradient) {
    const Node product = node(id);
    const Value dy = gradient.dtype() == product.dtype
                         ? gradient
                         : asGradientOf(id, cast(gradient, product.dtype));
    // A softmax's gradient needs sum(dP * P) over the keys. For attention, O = P V, that equals
    // sum(dO * O) over valueDim, which is known before any score has been computed again.
    for (const Attention& attention : attentions_) {
      if (attention.results[0] == id && graph_->closedForms.contains(attention.probabilities)) {
        softmaxSums_.emplace(attention.probabilities, sum(dy * value(id), {attention.valueDim}));
      }
    }
    // The bias comes first, so that the kernel which sums dy for it also writes dy for the
    // products.
    if (product.operands.size() > 2) {
      add(product.operands[2], dy);
    }
    for (int side = 0; side < 2; ++side) {
      const NodeId operand = product.operands[side];
      if (varies_[operand]) {
        const Value other = value(product.operands[1 - side]);
        add(operand,
            asGradientOf(operand,
                         dy.axes().empty() ? dy * other : matmul(dy, other, node(operand).axes)));
      }
    }
  }

  // Whether `view` shares an element of its operand with an output, or with another user.
  bool overlapsAnotherUser(NodeId view) const {
    const NodeId whole = node(view).operands[0];
    const auto isOtherPart = [&](const Node& other) {
      if (!other.isView() || other.op == Op::Rename || node(view).op == Op::Rename) {
        return false;
      }
      const InverseJoin ours = inverseOf(*graph_, node(view));
      const InverseJoin theirs = inverseOf(*graph_, other);
      return ours.join.attributes == theirs.join.attributes && ours.index != theirs.index;
    };
    for (NodeId id = whole + 1; id < std::ssize(varies_); ++id) {
      if (id != view && contains((*graph_)[id].operands, whole) && !isOtherPart(node(id))) {
        return true;
      }
    }
    return adjoints_.contains(whole);
  }

  // Whether a joined gradient of `id` may be rounded to the type of `id`, which saves memory
  // traffic. A product and a cast ask for that rounding. An input's gradient must be complete
  // first, because a term that is added later could cancel all but the rounding error.
  bool mayRoundGradientOf(NodeId id) const {
    bool getsOtherTerms = adjoints_.contains(id) || pendingJoins_.at(id).size() > 1;
    for (; node(id).isView(); id = node(id).operands[0]) {
      getsOtherTerms = getsOtherTerms || overlapsAnotherUser(id);
    }
    const Op source = node(id).op;
    return source == Op::Product || source == Op::Cast || (source == Op::Input && !getsOtherTerms);
  }

  // Joins the gradients of the views that were taken of `id`, with zeros for unused parts. The
  // gradients of q, k and v then go through their joint projection as one matrix product.
  void joinParts(NodeId id) {
    if (!pendingJoins_.contains(id)) {
      return;
    }
    const bool mayRound = mayRoundGradientOf(id);
    for (auto& [attributes, pending] : pendingJoins_.at(id)) {
      auto& [join, gradients] = pending;
      const auto isWider = [&](const auto& part) { return part.second.dtype() != node(id).dtype; };
      if (!mayRound && anyOf(gradients, isWider)) {
        join.dtype = DataType::Float;
      }
      const Value zero = value(GraphAccess::node(graph_, 0));
      const int partCount = operandCount(*graph_, join);
      std::vector<Value> parts;
      parts.reserve(partCount);
      for (int index = 0; index < partCount; ++index) {
        parts.push_back(
            cast(gradients.contains(index)
                     ? gradients.at(index)
                     : broadcast(zero, axesOfView(join.axes, viewOfOperand(join, index))),
                 join.dtype));
      }
      add(id, addNode(join, parts));
    }
  }

  // Hands `dy`, the gradient of `id`, to its operands by the operator's own rule.
  void throughOperator(NodeId id, const Value& dy) {
    const Node here = node(id);
    const NodeId operand = here.operands.at(0);
    const Value x = value(operand);
    const Value y = value(id);
    switch (here.op) {
      case Op::Cast:
      case Op::Broadcast:
        // add() sums over the axes that a broadcast has added.
        if (isFloating(here.dtype)) {
          add(operand, dy);
        }
        return;
      case Op::Pointwise:
        return throughPointwise(id, dy);
      case Op::Rename:
        return add(operand, renamed(dy, here.get<Renaming>().to, here.get<Renaming>().from));
      case Op::Select:
      case Op::Split:
      case Op::Slice:
        return throughView(here, dy);
      case Op::Stack:
      case Op::Merge:
      case Op::Concatenate:
        return throughJoin(here, dy);
      case Op::Product:
        return throughProduct(id, dy);
      case Op::Gather:
        return add(operand,
                   gradientOfTable(x, here.get<Along>().axis, value(here.operands[1]), dy));
      case Op::ScatterAdd:
        return add(operand, addGather(broadcast(dy, here.axes), here.get<Scattering>().axis,
                                      value(here.operands[1])));
      case Op::Sum:
        return add(operand, broadcast(dy, x.axes()));
      case Op::Max:  // Elements that tie for the maximum share its gradient.
        return add(operand, equal(x, y) * (dy / sum(equal(x, y), here.reducedAxes())));
      case Op::Mean:
        return add(operand, broadcast(dy * (1 / count(x, here.reducedAxes())), x.axes()));
      case Op::Variance: {
        const Axes& axes = here.reducedAxes();
        return add(operand, (x - meanAndVariance(x, axes).mean) * (dy * (2 / count(x, axes))));
      }
        // Sources have no operands, and the others are created only after differentiation.
      case Op::Input:
      case Op::Constant:
      case Op::Count:
      case Op::Random:
      case Op::Position:
      case Op::Digit:
      case Op::OnlineMax:
      case Op::OnlineSum:
      case Op::PartialSum:
        break;
    }
    throwUnexpected(here.op, "differentiation");
  }

  void passBack(NodeId id, const Value& dy) {
    if (softmaxSums_.contains(id)) {
      add(graph_->closedForms.at(id).first, value(id) * (dy - softmaxSums_.at(id)));
    } else if (const auto found = graph_->closedForms.find(id);
               found != graph_->closedForms.end()) {
      const auto& [x, rule] = found->second;
      add(x, rule(value(x), value(id), dy));
    } else {
      throughOperator(id, dy);
    }
  }

  std::shared_ptr<Graph> graph_;
  std::vector<Attention> attentions_;
  std::vector<bool> varies_;  // by node: whether it depends on one of the sources
  // For the softmax of each attention, the sum that its gradient needs. See throughProduct().
  std::map<NodeId, Value> softmaxSums_;
  // By tensor, and by the way in which it was taken apart.
  std::map<NodeId, std::map<Attributes, PendingJoin>> pendingJoins_;
  std::map<NodeId, Value> adjoints_;
};

}  // namespace

std::map<NodeId, Value> appendAdjoints(const std::shared_ptr<Graph>& graph,
                                       const std::vector<NodeId>& sources,
                                       const std::vector<std::pair<NodeId, Value>>& seeds) {
  Adjoints adjoints(graph, sources);
  for (const auto& [id, gradient] : seeds) {
    adjoints.add(id, gradient);
  }
  return std::move(adjoints).propagate();
}

}  // namespace nvfuser_bench::compiler
