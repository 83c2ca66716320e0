// Works out which diagonals of the score matrix are masked, so that attention kernels can skip
// whole tiles. A causal mask then halves the work. Masks are ordinary pointwise expressions of
// positions, so the pass evaluates them with interval arithmetic on a rectangle of queries and
// keys:
//
//   where(key > query, -inf, scores)   for queries [0, 63] and keys [64, 127]
//   key > query is [1, 1], so the logits are [-inf, -inf] and the exponentials [0, 0]: masked
//
// It halves each rectangle that is not surely masked, until it has found the outermost diagonal
// with weight on each side. For this mask and 128 queries the band is [-127, 0]. A mask that
// depends on data proves nothing, and leaves the band whole.
#include "fusions/compiler/ir/band.h"

#include <array>
#include <cmath>

#include "base/algorithms.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

// The values that a node can take. The default, all of them, stands for data, which is taken to be
// finite: so a NaN or an infinity under the mask has no effect in a skipped tile. The ends are
// floats, so that they round as a kernel's values do.
struct Range {
  float low = -INFINITY;
  float high = INFINITY;

  bool isExactly(float x) const { return low == x && high == x; }
  bool excludesZero() const { return low > 0 || high < 0; }
};

// The smallest range that holds `values`.
Range hull(std::initializer_list<float> values) {
  return anyOf(values, [](float x) { return std::isnan(x); })
             ? Range()
             : Range{std::min(values), std::max(values)};
}

// The range of a condition, whose values are 0 and 1.
Range truth(bool always, bool never) { return {always ? 1.0F : 0.0F, never ? 0.0F : 1.0F}; }
Range operator-(Range x) { return {-x.high, -x.low}; }

Range operator+(Range a, Range b) {
  return a.isExactly(-INFINITY)   ? a
         : b.isExactly(-INFINITY) ? b
                                  : hull({a.low + b.low, a.high + b.high});
}

Range operator*(Range a, Range b) {
  return a.isExactly(0) || b.isExactly(0)
             ? Range{0, 0}
             : hull({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}

// A rule gives the range of a node from the ranges of its operands.
using Operands = const std::array<Range, 3>&;
using Rule = Range (*)(Operands);

Range unchanged(Operands x) { return x[0]; }

// An operator without a rule can give any value. That is always safe: at worst a masked tile is
// computed instead of skipped.
Rule ruleOfPointwise(PointwiseOp function) {
  static const std::map<PointwiseOp, Rule> kRules{
      {PointwiseOp::Add, [](Operands x) { return x[0] + x[1]; }},
      {PointwiseOp::Sub, [](Operands x) { return x[0] + -x[1]; }},
      {PointwiseOp::Mul, [](Operands x) { return x[0] * x[1]; }},
      {PointwiseOp::Fma, [](Operands x) { return x[0] * x[1] + x[2]; }},
      {PointwiseOp::Neg, [](Operands x) { return -x[0]; }},
      {PointwiseOp::Div,
       [](Operands x) {
         const bool keeps = x[0].isExactly(0) || (x[0].isExactly(-INFINITY) && x[1].low > 0);
         return keeps ? x[0] : Range();
       }},
      {PointwiseOp::Abs,
       [](Operands x) {
         return Range{std::max({x[0].low, -x[0].high, 0.0F}), std::max(-x[0].low, x[0].high)};
       }},
      {PointwiseOp::Exp,
       [](Operands x) {
         return Range{0, x[0].isExactly(-INFINITY) ? 0 : INFINITY};
       }},
      {PointwiseOp::Maximum,
       [](Operands x) {
         return Range{std::max(x[0].low, x[1].low), std::max(x[0].high, x[1].high)};
       }},
      {PointwiseOp::Greater,
       [](Operands x) { return truth(x[0].low > x[1].high, x[0].high <= x[1].low); }},
      {PointwiseOp::Where,
       [](Operands x) {
         return x[0].excludesZero() ? x[1]
                : x[0].isExactly(0) ? x[2]
                                    : hull({x[1].low, x[1].high, x[2].low, x[2].high});
       }},
      {PointwiseOp::Detach, unchanged},
  };
  const auto found = kRules.find(function);
  return found == kRules.end() ? nullptr : found->second;
}

Rule ruleOfCast(DataType dtype) {
  switch (info(dtype).kind) {
    case TypeKind::Floating:  // Rounding can move any value but these two.
      return [](Operands x) {
        return x[0].isExactly(0) || x[0].isExactly(-INFINITY) ? x[0] : Range();
      };
    case TypeKind::Boolean:
      return [](Operands x) { return truth(x[0].excludesZero(), x[0].isExactly(0)); };
    case TypeKind::Integer:
      break;
  }
  return nullptr;
}

// Null where the node's range does not follow from its operands'.
Rule ruleOf(const Node& node) {
  if (node.op == Op::Pointwise) {
    return ruleOfPointwise(node.get<PointwiseOp>());
  }
  if (node.op == Op::Cast) {
    return ruleOfCast(node.dtype);
  }
  return node.op == Op::Broadcast ? unchanged : nullptr;
}

// The positions from `first` to `last`, inclusive.
struct Span {
  int64_t first;
  int64_t last;

  int64_t length() const { return last - first + 1; }
  Range range() const { return {static_cast<float>(first), static_cast<float>(last)}; }
  Span half(bool upper) const {
    const int64_t middle = first + length() / 2;
    return upper ? Span{middle, last} : Span{first, middle - 1};
  }
};

// A branch-and-bound search. It halves rectangles of scores until they are surely masked, or hold
// no diagonal beyond the best one found so far.
class BandSearch {
 public:
  BandSearch(const Graph& graph, const Attention& attention, const Extents& extents)
      : graph_(graph),
        attention_(attention),
        roots_(attention.isBackward ? attention.generated() : std::vector{attention.exponentials}),
        ranges_(graph.size()) {
    for (const NodeId id :
         graph.ancestry(roots_, [&](NodeId id) { return !graph[id].isElementwise(); })) {
      const Node& node = graph[id];
      if (node.op == Op::Constant) {
        ranges_[id] = hull({static_cast<float>(node.get<Number>().value)});
      } else if (node.op == Op::Count) {
        ranges_[id] = hull({static_cast<float>(extents.count(node.get<CountedAxes>().axes))});
      } else {
        steps_.emplace_back(id, ruleOf(node));
      }
    }
  }

  // Returns the largest sign * (key - query) that can have weight in the rectangle, or `best` if
  // that is larger.
  int64_t farthest(int64_t sign, Span queries, Span keys, int64_t best) {
    const int64_t bound = sign > 0 ? keys.last - queries.first : queries.last - keys.first;
    if (bound <= best || isMasked(queries, keys)) {
      return best;
    }
    if (queries.length() == 1 && keys.length() == 1) {
      return bound;
    }
    // The half that is farther out goes first, since a hit there rules out most of the other.
    for (const bool outer : {true, false}) {
      best = keys.length() > queries.length()
                 ? farthest(sign, queries, keys.half(outer == (sign > 0)), best)
                 : farthest(sign, queries.half(outer != (sign > 0)), keys, best);
    }
    return best;
  }

 private:
  bool isMasked(Span queries, Span keys) {
    for (const auto& [id, rule] : steps_) {
      const Node& node = graph_[id];
      if (rule != nullptr) {
        std::array<Range, 3> operands;
        std::ranges::transform(node.operands, operands.begin(),
                               [&](NodeId x) { return ranges_[x]; });
        ranges_[id] = rule(operands);
      } else if (node.op == Op::Position && !contains(attention_.batch, node.axes[0])) {
        ranges_[id] = (node.axes[0] == attention_.key ? keys : queries).range();
      }
    }
    return allOf(roots_, [&](NodeId root) { return ranges_[root].isExactly(0); });
  }

  const Graph& graph_;
  const Attention& attention_;
  std::vector<NodeId> roots_;
  std::vector<std::pair<NodeId, Rule>> steps_;
  std::vector<Range> ranges_;
};

// The search takes time in proportion to the length, so longer sequences get the whole band.
constexpr int64_t kMaxSearchedLength = 1 << 20;

// The number of pairs with key - query > highest: a triangle, less the corners outside the matrix.
double pairsAbove(int64_t highest, int64_t queries, int64_t keys) {
  const auto triangle = [](int64_t side) {
    return side > 0 ? 0.5 * static_cast<double>(side) * static_cast<double>(side + 1) : 0;
  };
  const int64_t side = keys - 1 - highest;
  return triangle(side) - triangle(side - queries) - triangle(side - keys) +
         triangle(side - queries - keys);
}

}  // namespace

Band bandOf(const Graph& graph, const Attention& attention, const Extents& extents) {
  const int64_t queries = extents[attention.query];
  const int64_t keys = extents[attention.key];
  if (std::min(queries, keys) == 0 || std::max(queries, keys) > kMaxSearchedLength) {
    return {-queries, keys};
  }
  BandSearch search(graph, attention, extents);
  return {-search.farthest(-1, {0, queries - 1}, {0, keys - 1}, -keys),
          search.farthest(1, {0, queries - 1}, {0, keys - 1}, -queries)};
}

double maskedShare(const Graph& graph, const Attention& attention, const Extents& extents) {
  const auto [lowest, highest] = bandOf(graph, attention, extents);
  const int64_t queries = extents[attention.query];
  const int64_t keys = extents[attention.key];
  const double masked = pairsAbove(highest, queries, keys) + pairsAbove(-lowest, keys, queries);
  return std::min(1.0, masked / std::max(1.0, 1.0 * queries * keys));
}

double maskedFlops(const Graph& graph, const Extents& extents) {
  double flops = 0;
  for (const Attention& attention : findAttention(graph)) {
    const double share = maskedShare(graph, attention, extents);
    for (const NodeId id : unionOf(attention.interior, attention.results)) {
      flops += share * flopsOf(graph[id], extents);
    }
  }
  return flops;
}

}  // namespace nvfuser_bench::compiler
