// Recognises attention by its shape in the graph. The language has no attention operator, so that
// users can put any scale, mask or dropout between the two products. Stored, the scores would take
// memory in proportion to queries times keys. A tiled kernel keeps one tile of them on chip
// instead.
//
//   Graph                                        Role in the Attention
//   s = product(q, k) over dim                   scores
//   l = where(isMasked, -inf, s * 0.125)         logits
//   m = max(l) over key                          largest
//   e = exp(l - m)                               exponentials
//   t = sum(e) over key                          total
//   p = where(kept, e * (1 / t), 0)              a row factor and an element factor
//   y = product(p, v) over key                   results[0]
//
// The search starts at each product and works backwards. A match must show that nothing outside the
// kernel needs a value of the scores' size, and that nothing the kernel reads needs its own
// results. What does not match still runs correctly, as separate products and reductions.
#include "fusions/compiler/ir/attention.h"

#include <limits>

#include "base/algorithms.h"
#include "fusions/compiler/ir/attention_axes.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/logits.h"

namespace nvfuser_bench::compiler {

namespace {

// Why a graph is not attention, in words for its author. Empty if nothing is in the way.
using Obstacle = std::string;

class Finder {
 public:
  explicit Finder(const Graph& graph) : graph_(graph), live_(graph.ancestry(graph.results())) {}

  std::vector<Attention> run() const {
    std::vector<Attention> found;
    std::vector<NodeId> taken;
    for (const NodeId id : live_) {
      for (int side = 0; side < 2 && graph_[id].op == Op::Product; ++side) {
        auto outcome = match(id, side);
        Attention* attention = std::get_if<Attention>(&outcome);
        if (attention == nullptr) {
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

  // Tries `product` as the product that sums over the keys: weights @ v in a forward graph, or
  // scoreGradient @ k in a backward graph. Its operand on `side` would be the tile of scores.
  std::variant<Attention, Obstacle> match(NodeId product, int side) const {
    if (!isPlainProduct(product)) {
      return "the second product has a bias operand, or sums over several axes";
    }
    const NodeId tile = graph_[product].operands[side];
    // The products that the tile is computed from. A forward pass has one, the scores. A backward
    // pass also has gradient @ v, and either of the two could be the scores, so both are tried.
    std::vector<NodeId> sources = expression(tile);
    std::erase_if(sources, [&](NodeId id) {
      return graph_[id].op != Op::Product || !sameSet(graph_[id].axes, graph_[tile].axes);
    });
    if (sources.empty()) {
      return "the weights have other axes than the scores";
    }
    std::erase_if(sources, [&](NodeId id) { return !isPlainProduct(id); });
    if (sources.empty()) {
      return "the first product has a bias operand, or sums over several axes";
    }
    for (size_t i = 0; i < sources.size() && sources.size() <= 2; ++i) {
      Attention attention{.isBackward = sources.size() == 2,
                          .key = graph_[product].reducedAxes()[0],
                          .scores = sources[i],
                          .results = {product}};
      const auto [interior, users] = spread(sources);
      attention.interior = interior;
      Obstacle obstacle = splitOperands(graph_, attention, expression(tile));
      if (obstacle.empty() && intersects(interior, graph_.results())) {
        obstacle = "the scores or the weights are also an output";
      }
      if (!attention.isBackward) {
        obstacle = obstacle.empty() ? matchForward(attention, tile, users) : obstacle;
        if (!obstacle.empty()) {
          return obstacle;
        }
        return attention;
      }
      if (obstacle.empty() && matchBackward(attention, tile, sources[1 - i], users)) {
        return attention;
      }
    }
    return "the logits come from several products";
  }

 private:
  bool isProductWithoutBias(NodeId id) const {
    return graph_[id].op == Op::Product && graph_[id].operands.size() == 2;
  }

  bool isPlainProduct(NodeId id) const {
    return isProductWithoutBias(id) && graph_[id].reducedAxes().size() == 1;
  }

  bool is(NodeId id, PointwiseOp function) const { return graph_[id].is(function); }
  bool dependsOn(NodeId id, NodeId other) const { return contains(graph_.ancestry({id}), other); }

  // Looks through the cast that rounds a product's operand. The kernel rounds its tiles itself.
  NodeId uncast(NodeId id) const {
    const bool rounds = graph_[id].op == Op::Cast && isFloating(graph_[id].dtype);
    return rounds ? graph_[id].operands[0] : id;
  }

  // The operand of `product` that is not `known`.
  NodeId otherOperand(NodeId product, NodeId known) const {
    const auto& operands = graph_[product].operands;
    return operands[operands[0] == known ? 1 : 0];
  }

  // The elementwise nodes that compute `from`, and the other nodes at which they start.
  std::vector<NodeId> expression(NodeId from) const {
    return graph_.ancestry({from}, [&](NodeId id) { return !graph_[id].isElementwise(); });
  }

  // Follows `sources` forwards. Returns them with every elementwise node of the same axes that
  // depends on them, and then the remaining nodes that use any of those.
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

  // The number of the operand that `id` scales by a factor from outside the interior, if it does.
  std::optional<int> scaledOperand(const Attention& attention, NodeId id) const {
    const auto& operands = graph_[id].operands;
    const auto isInside = [&](int side) { return contains(attention.interior, operands[side]); };
    const bool masks = is(id, PointwiseOp::Where) && graph_[operands[2]].isConstant(0);
    if ((masks || is(id, PointwiseOp::Mul)) && isInside(1) && !isInside(0)) {
      return 1;
    }
    const bool scalesFirst = (is(id, PointwiseOp::Mul) || is(id, PointwiseOp::Div)) && !isInside(1);
    return scalesFirst ? std::optional(0) : std::nullopt;
  }

  // Strips the factors from `id`, outermost first, and returns what remains: e for e * (1 / t). The
  // online softmax needs them apart, because it knows a row factor such as 1 / t only after the
  // last key.
  NodeId peelFactors(Attention& attention, NodeId id) const {
    while (const std::optional<int> side = scaledOperand(attention, id)) {
      const NodeId factor = graph_[id].operands[1 - *side];
      (contains(graph_[factor].axes, attention.key) ? attention.elementFactors
                                                    : attention.rowFactors)
          .push_back({factor, graph_[id].get<PointwiseOp>()});
      attention.probabilities = id;
      id = graph_[id].operands[*side];
    }
    return id;
  }

  // maskedSoftmax() subtracts maximum(max(logits), lowest float), so that a wholly masked row gives
  // no NaN. The kernels apply that floor themselves, so this returns the plain max(logits).
  NodeId withoutFloor(NodeId shift) const {
    const auto& operands = graph_[shift].operands;
    const bool isFloor = is(shift, PointwiseOp::Maximum) &&
                         graph_[operands[1]].isConstant(std::numeric_limits<float>::lowest());
    return isFloor ? operands[0] : shift;
  }

  // `users` are the nodes outside the interior that read it. They must be exactly the softmax's two
  // reductions and the second product.
  Obstacle matchForward(Attention& attention, NodeId tile, const std::vector<NodeId>& users) const {
    const NodeId result = attention.results[0];
    // Without its factors the tile must be exp(a - b), and the other operand must be v.
    attention.exponentials = peelFactors(attention, uncast(tile));
    if (!takeValues(graph_, attention, otherOperand(result, tile)) ||
        !isMatrix(graph_, result, attention, attention.query, attention.valueDim)) {
      return "v must have the batch axes of k, the keys, and one more axis";
    }
    if (!is(attention.exponentials, PointwiseOp::Exp) ||
        !is(graph_[attention.exponentials].operands[0], PointwiseOp::Sub)) {
      return "the weights are not exp(logits - max(logits)) times factors";
    }
    // b must be the maximum of a over the keys, and the one remaining user the sum of the
    // exponentials.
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
      return "something besides a softmax over the keys uses the scores or the weights";
    }
    attention.total = others[0];
    // An element factor is applied tile by tile, before the maximum and the sum are final.
    const auto isKnownEarly = [&](const Factor& factor) {
      return !dependsOn(factor.value, attention.scores);
    };
    if (!allOf(attention.elementFactors, isKnownEarly) || !needsNothingOfItsOwn(attention)) {
      return "v, a mask or a factor depends on the scores";
    }
    attention.lengths = findLengths(graph_, attention);
    return hasOneType(attention) ? "" : "q, k and v differ in type";
  }

  // The interior must have exactly three users: the products that give the gradients of q, k and v.
  // Its pointwise nodes can be anything, since the forward pass saved the softmax's statistics and
  // no reduction is left.
  bool matchBackward(Attention& attention, NodeId tile, NodeId weightGradient,
                     const std::vector<NodeId>& users) const {
    const auto& operands = graph_[weightGradient].operands;
    const bool valuesFirst = contains(graph_[operands[0]].axes, attention.key);
    attention.weightGradient = weightGradient;
    attention.scoreGradient = uncast(tile);
    attention.gradient = operands[valuesFirst ? 1 : 0];
    if (users.size() != 3 || !allOf(users, [&](NodeId id) { return isProductWithoutBias(id); }) ||
        !takeValues(graph_, attention, operands[valuesFirst ? 0 : 1]) ||
        !isMatrix(graph_, attention.gradient, attention, attention.query, attention.valueDim) ||
        otherOperand(attention.results[0], tile) != attention.k) {
      return false;
    }
    // results[0] is the gradient of q. Of the other two, that of k comes first: it is tile @ q.
    std::vector<NodeId> others = without(users, attention.results);
    if (!sameSet(graph_[others[0]].operands, {tile, attention.q})) {
      std::swap(others[0], others[1]);
    }
    attention.results = unionOf(attention.results, others);
    // The last product is weights @ gradient, the gradient of v.
    attention.weights = uncast(otherOperand(others[1], attention.gradient));
    return sameSet(graph_[others[0]].operands, {tile, attention.q}) &&
           contains(graph_[others[1]].operands, attention.gradient) &&
           contains(attention.interior, attention.weights) &&
           !dependsOn(attention.weights, weightGradient) &&
           isMatrix(graph_, attention.results[0], attention, attention.query, attention.dim) &&
           isMatrix(graph_, others[0], attention, attention.key, attention.dim) &&
           isMatrix(graph_, others[1], attention, attention.key, attention.valueDim) &&
           graph_[attention.scores].dtype == graph_[weightGradient].dtype &&
           hasOneType(attention) && needsNothingOfItsOwn(attention);
  }

  bool hasOneType(const Attention& attention) const {
    return allOf(attention.matrices(),
                 [&](NodeId id) { return graph_[id].dtype == graph_[attention.q].dtype; });
  }

  // True if nothing that the kernel loads depends on its own scores. A mask that is computed from a
  // reduction of the scores, for example, would not be ready in time.
  bool needsNothingOfItsOwn(const Attention& attention) const {
    std::vector<NodeId> read = attention.matrices();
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

std::string obstacleToAttention(const Graph& graph, NodeId product, int side) {
  const auto outcome = Finder(graph).match(product, side);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  return obstacle != nullptr ? *obstacle : "it shares a product with another attention";
}

}  // namespace nvfuser_bench::compiler
