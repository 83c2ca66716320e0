#include "fusions/compiler/ir/attention.h"

#include <limits>

#include "base/algorithms.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

class Finder {
 public:
  explicit Finder(const Graph& graph) : graph_(graph), live_(graph.ancestry(graph.results())) {}

  std::vector<Attention> run() const {
    std::vector<Attention> found;
    std::vector<NodeId> taken;
    for (const NodeId id : live_) {
      for (int side = 0; side < 2 && isPlainProduct(id); ++side) {
        std::optional<Attention> attention = match(id, side);
        if (!attention) {
          continue;
        }
        const auto own = unionOf(attention->interior, attention->results);
        if (!intersects(own, taken)) {
          taken = unionOf(taken, own);
          found.push_back(std::move(*attention));
        }
      }
    }
    return found;
  }

 private:
  bool isPlainProduct(NodeId id) const {
    const Node& node = graph_[id];
    return node.op == Op::Product && node.operands.size() == 2 && node.reducedAxes().size() == 1;
  }

  bool is(NodeId id, PointwiseOp function) const { return graph_[id].is(function); }
  bool dependsOn(NodeId id, NodeId other) const { return contains(graph_.ancestry({id}), other); }

  NodeId uncast(NodeId id) const {
    const bool rounds = graph_[id].op == Op::Cast && isFloating(graph_[id].dtype);
    return rounds ? graph_[id].operands[0] : id;
  }

  // The operand of `product` that is not `known`.
  NodeId otherOperand(NodeId product, NodeId known) const {
    const auto& operands = graph_[product].operands;
    return operands[operands[0] == known ? 1 : 0];
  }

  // What `from` reaches without leaving its own element.
  std::vector<NodeId> expression(NodeId from) const {
    return graph_.ancestry({from}, [&](NodeId id) { return !graph_[id].isElementwise(); });
  }

  // The nodes that follow from `sources` element by element, and all others that use them.
  std::pair<std::vector<NodeId>, std::vector<NodeId>> spread(std::vector<NodeId> sources) const {
    std::vector<NodeId> users;
    for (const NodeId id : live_) {
      if (intersects(graph_[id].operands, sources)) {
        const bool stays =
            graph_[id].isElementwise() && sameSet(graph_[id].axes, graph_[sources[0]].axes);
        (stays ? sources : users).push_back(id);
      }
    }
    return {sources, users};
  }

  // The first result is `product`, and its operand on `side` has the scores' axes.
  std::optional<Attention> match(NodeId product, int side) const {
    const NodeId tile = graph_[product].operands[side];
    std::vector<NodeId> sources = expression(tile);
    std::erase_if(sources, [&](NodeId id) {
      return !isPlainProduct(id) || !sameSet(graph_[id].axes, graph_[tile].axes);
    });
    for (size_t i = 0; i < sources.size() && sources.size() <= 2; ++i) {
      Attention attention{.isBackward = sources.size() == 2,
                          .key = graph_[product].reducedAxes()[0],
                          .scores = sources[i],
                          .results = {product}};
      const auto [interior, users] = spread(sources);
      attention.interior = interior;
      if (!splitOperands(attention) || intersects(interior, graph_.results())) {
        continue;
      }
      if (attention.isBackward ? matchBackward(attention, tile, sources[1 - i], users)
                               : matchForward(attention, tile, users)) {
        return attention;
      }
    }
    return std::nullopt;
  }

  bool splitOperands(Attention& attention) const {
    const Node& scores = graph_[attention.scores];
    const bool keysFirst = contains(graph_[scores.operands[0]].axes, attention.key);
    attention.q = scores.operands[keysFirst ? 1 : 0];
    attention.k = scores.operands[keysFirst ? 0 : 1];
    const Axes queries = without(graph_[attention.q].axes, graph_[attention.k].axes);
    if (queries.size() != 1 ||
        without(graph_[attention.k].axes, graph_[attention.q].axes) != Axes{attention.key}) {
      return false;
    }
    attention.query = queries[0];
    attention.dim = scores.reducedAxes()[0];
    attention.batch = without(scores.axes, {attention.query, attention.key});
    return true;
  }

  bool hasAxes(NodeId id, const Attention& attention, const Axes& beside) const {
    return sameSet(graph_[id].axes, unionOf(attention.batch, beside));
  }

  bool takeValues(Attention& attention, NodeId v) const {
    const Axes own = without(graph_[v].axes, graph_[attention.scores].axes);
    attention.v = v;
    attention.valueDim = own.empty() ? "" : own[0];
    return hasAxes(v, attention, {attention.key, attention.valueDim});
  }

  // Returns what is left of `id` without its factors.
  NodeId peelFactors(Attention& attention, NodeId id) const {
    while (is(id, PointwiseOp::Mul) || is(id, PointwiseOp::Div)) {
      const auto& operands = graph_[id].operands;
      const int side = contains(attention.interior, operands[1]) ? 1 : 0;
      if (contains(attention.interior, operands[1 - side]) ||
          (side == 1 && is(id, PointwiseOp::Div))) {
        break;
      }
      const NodeId factor = operands[1 - side];
      (contains(graph_[factor].axes, attention.key) ? attention.elementFactors
                                                    : attention.rowFactors)
          .push_back({factor, is(id, PointwiseOp::Div)});
      attention.probabilities = id;
      id = operands[side];
    }
    return id;
  }

  NodeId withoutFloor(NodeId shift) const {
    const auto& operands = graph_[shift].operands;
    const bool isFloor = is(shift, PointwiseOp::Maximum) &&
                         graph_[operands[1]].isConstant(std::numeric_limits<float>::lowest());
    return isFloor ? operands[0] : shift;
  }

  bool matchForward(Attention& attention, NodeId tile, const std::vector<NodeId>& users) const {
    const NodeId result = attention.results[0];
    attention.exponentials = peelFactors(attention, uncast(tile));
    if (!takeValues(attention, otherOperand(result, tile)) ||
        !hasAxes(result, attention, {attention.query, attention.valueDim}) ||
        !is(attention.exponentials, PointwiseOp::Exp) ||
        !is(graph_[attention.exponentials].operands[0], PointwiseOp::Sub)) {
      return false;
    }
    const auto& terms = graph_[graph_[attention.exponentials].operands[0]].operands;
    attention.logits = terms[0];
    attention.largest = withoutFloor(terms[1]);
    const auto reduces = [&](NodeId id, Op op, NodeId operand) {
      return graph_[id].op == op && graph_[id].operands[0] == operand &&
             graph_[id].reducedAxes() == Axes{attention.key};
    };
    const std::vector<NodeId> others = without(users, {result, attention.largest});
    if (!contains(attention.interior, attention.logits) ||
        !reduces(attention.largest, Op::Max, attention.logits) || others.size() != 1 ||
        !reduces(others[0], Op::Sum, attention.exponentials)) {
      return false;
    }
    attention.total = others[0];
    const auto isKnownEarly = [&](const Factor& factor) {
      return !dependsOn(factor.value, attention.scores);
    };
    return allOf(attention.elementFactors, isKnownEarly) && needsNothingOfItsOwn(attention);
  }

  bool matchBackward(Attention& attention, NodeId tile, NodeId weightGradient,
                     const std::vector<NodeId>& users) const {
    const auto& operands = graph_[weightGradient].operands;
    const bool valuesFirst = contains(graph_[operands[0]].axes, attention.key);
    attention.weightGradient = weightGradient;
    attention.scoreGradient = uncast(tile);
    attention.gradient = operands[valuesFirst ? 1 : 0];
    if (users.size() != 3 || !allOf(users, [&](NodeId id) { return isPlainProduct(id); }) ||
        !takeValues(attention, operands[valuesFirst ? 0 : 1]) ||
        !hasAxes(attention.gradient, attention, {attention.query, attention.valueDim}) ||
        otherOperand(attention.results[0], tile) != attention.k) {
      return false;
    }
    std::vector<NodeId> others = without(users, attention.results);
    if (!sameSet(graph_[others[0]].operands, {tile, attention.q})) {
      std::swap(others[0], others[1]);
    }
    attention.results = unionOf(attention.results, others);
    attention.weights = uncast(otherOperand(others[1], attention.gradient));
    return sameSet(graph_[others[0]].operands, {tile, attention.q}) &&
           contains(graph_[others[1]].operands, attention.gradient) &&
           contains(attention.interior, attention.weights) &&
           hasAxes(attention.results[0], attention, {attention.query, attention.dim}) &&
           hasAxes(others[0], attention, {attention.key, attention.dim}) &&
           hasAxes(others[1], attention, {attention.key, attention.valueDim}) &&
           graph_[attention.scores].dtype == graph_[weightGradient].dtype &&
           needsNothingOfItsOwn(attention);
  }

  // All that the kernel reads must be ready before it starts, and its matrices of one type.
  bool needsNothingOfItsOwn(const Attention& attention) const {
    std::vector<NodeId> read = attention.matrices();
    const auto hasType = [&](NodeId id) { return graph_[id].dtype == graph_[read[0]].dtype; };
    if (!allOf(read, hasType)) {
      return false;
    }
    for (const NodeId root : attention.generated()) {
      std::vector<NodeId> leaves = without(expression(root), attention.given());
      std::erase_if(leaves, [&](NodeId id) { return graph_[id].isElementwise(); });
      read = unionOf(read, leaves);
    }
    return !intersects(graph_.ancestry(read), attention.interior);
  }

  const Graph& graph_;
  std::vector<NodeId> live_;
};

}  // namespace

std::vector<NodeId> Attention::matrices() const {
  return isBackward ? std::vector{q, k, v, gradient} : std::vector{q, k, v};
}

std::vector<NodeId> Attention::given() const {
  return isBackward ? std::vector{scores, weightGradient}
                    : std::vector{scores, exponentials, largest, total};
}

std::vector<NodeId> Attention::generated() const {
  std::vector<NodeId> roots =
      isBackward ? std::vector{weights, scoreGradient} : std::vector{logits};
  for (const auto* factors : {&elementFactors, &rowFactors}) {
    for (const Factor& factor : *factors) {
      roots.push_back(factor.value);
    }
  }
  return roots;
}

std::vector<Attention> findAttention(const Graph& graph) { return Finder(graph).run(); }

}  // namespace nvfuser_bench::compiler
