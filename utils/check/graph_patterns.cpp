#include "utils/check/graph_patterns.h"

#include <cmath>

#include "base/algorithms.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench {

using compiler::Node;
using compiler::NodeId;
using compiler::Op;
using compiler::PointwiseOp;

namespace {

bool keepsValues(const Node& node) {
  return node.isView() || node.op == Op::Broadcast || node.is(PointwiseOp::Detach) ||
         (node.op == Op::Cast && compiler::isFloating(node.dtype));
}

bool isFloatingInput(const Node& node) {
  return node.op == Op::Input && compiler::isFloating(node.dtype);
}

}  // namespace

std::optional<double> GraphPatterns::constantOf(NodeId id) const {
  const Node& node = graph_[id];
  if (node.op == Op::Constant) {
    return node.get<compiler::Number>().value;
  }
  if (node.op == Op::Count) {
    return extents_.count(node.get<compiler::CountedAxes>().axes);
  }
  if (node.op != Op::Pointwise || !node.axes.empty()) {
    return std::nullopt;
  }
  const auto first = constantOf(node.operands.front());
  const auto last = constantOf(node.operands.back());
  if (!first || !last) {
    return std::nullopt;
  }
  if (node.is(PointwiseOp::Sqrt) || node.is(PointwiseOp::Rsqrt)) {
    return std::pow(*first, node.is(PointwiseOp::Sqrt) ? 0.5 : -0.5);
  }
  if (node.is(PointwiseOp::Mul) || node.is(PointwiseOp::Div)) {
    return node.is(PointwiseOp::Mul) ? *first * *last : *first / *last;
  }
  return std::nullopt;
}

// True for x - max(x) and x - mean(x).
bool GraphPatterns::centres(const Node& node) const {
  if (!node.is(PointwiseOp::Sub)) {
    return false;
  }
  const auto isReduction = [&](NodeId id) { return graph_[id].isReduction(); };
  return anyOf(graph_.ancestry({node.operands[1]}, isReduction), [&](NodeId id) {
    return isReduction(id) && graph_[id].operands[0] == node.operands[0];
  });
}

std::vector<NodeId> GraphPatterns::softmaxMaxima() const {
  std::vector<NodeId> found;
  for (const Node& node : graph_.nodes) {
    if (node.is(PointwiseOp::Exp) && centres(graph_[node.operands[0]])) {
      const auto isMaximum = [&](NodeId id) { return graph_[id].op == Op::Max; };
      std::ranges::copy_if(graph_.ancestry({graph_[node.operands[0]].operands[1]}, isMaximum),
                           std::back_inserter(found), isMaximum);
    }
  }
  return found;
}

auto GraphPatterns::normEndingIn(NodeId statistic, double eps) const -> std::optional<Norm> {
  const Node& node = graph_[statistic];
  if (node.is(PointwiseOp::Div) && constantOf(node.operands[1])) {
    return normEndingIn(node.operands[0], eps);
  }
  if (node.op == Op::Variance) {
    return Norm{node.operands[0], node.axes, eps, /*isCentred=*/true};
  }
  if (node.op == Op::Sum) {
    const Node& term = graph_[node.operands[0]];
    if (term.is(PointwiseOp::Square) ||
        (term.is(PointwiseOp::Mul) && term.operands[0] == term.operands[1])) {
      return Norm{term.operands[0], node.axes, eps, /*isCentred=*/false};
    }
  }
  return std::nullopt;
}

auto GraphPatterns::norms() const -> std::vector<Norm> {
  std::vector<Norm> found;
  for (const Node& node : graph_.nodes) {
    for (size_t i = 0; node.is(PointwiseOp::Add) && i < 2; ++i) {
      const double eps = constantOf(node.operands[i]).value_or(0);
      if (const auto norm = eps > 0 ? normEndingIn(node.operands[1 - i], eps) : std::nullopt) {
        found.push_back(*norm);
      }
    }
  }
  return found;
}

std::vector<std::pair<NodeId, double>> GraphPatterns::offsetsToAdd(NodeId value,
                                                                   double offset) const {
  const Node& node = graph_[value];
  const std::vector<NodeId>& operands = node.operands;
  if (isFloatingInput(node)) {
    return {{value, offset}};
  }
  if (keepsValues(node) || node.is(PointwiseOp::Sub)) {
    return offsetsToAdd(operands[0], offset);
  }
  if (node.is(PointwiseOp::Add) || node.is(PointwiseOp::Where)) {
    const auto first = offsetsToAdd(operands[operands.size() - 2], offset);
    return first.empty() ? offsetsToAdd(operands.back(), offset) : first;
  }
  for (size_t i = 0; node.is(PointwiseOp::Mul) && i < 2; ++i) {
    if (const auto factor = constantOf(operands[i])) {
      return offsetsToAdd(operands[1 - i], offset / *factor);
    }
  }
  if (const auto divisor = node.is(PointwiseOp::Div) ? constantOf(operands[1]) : std::nullopt) {
    return offsetsToAdd(operands[0], offset * *divisor);
  }
  if (node.op != Op::Product) {
    return {};
  }
  if (operands.size() > 2) {
    return offsetsToAdd(operands[2], offset);
  }
  // Adding c to both operands adds c * c to each term. That is done for attention's scores, but
  // not for a projection, whose weights are shared by all rows.
  const double each =
      std::sqrt(std::abs(offset) / static_cast<double>(extents_.count(node.reducedAxes())));
  auto both = offsetsToAdd(operands[0], each);
  const auto second = offsetsToAdd(operands[1], each);
  const bool isBatched =
      intersects(without(graph_[operands[0]].axes, node.reducedAxes()), graph_[operands[1]].axes);
  if (both.empty() || second.empty() || !isBatched) {
    return {};
  }
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

std::vector<NodeId> GraphPatterns::termsOf(NodeId value) const {
  const Node& node = graph_[value];
  if (isFloatingInput(node)) {
    return {value};
  }
  const bool adds = keepsValues(node) || node.is(PointwiseOp::Add) || node.is(PointwiseOp::Sub) ||
                    node.is(PointwiseOp::Maximum);
  const bool multiplies = node.is(PointwiseOp::Mul) || node.op == Op::Product;
  std::vector<NodeId> terms;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    // One small factor is enough. A product's third operand is its bias.
    if (adds || (multiplies && (terms.empty() || i == 2))) {
      terms = unionOf(terms, termsOf(node.operands[i]));
    }
  }
  return terms;
}

bool GraphPatterns::takesLargeValues(NodeId input) const {
  std::vector<bool> isLarge(graph_.size());
  isLarge[input] = true;
  for (NodeId id = input + 1; id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    if (!anyOf(node.operands, [&](NodeId operand) { return isLarge[operand]; })) {
      continue;
    }
    if (node.is(PointwiseOp::Exp) || node.is(PointwiseOp::Log) || node.is(PointwiseOp::Sqrt) ||
        node.is(PointwiseOp::Rsqrt)) {
      return false;
    }
    isLarge[id] = !centres(node) && node.op != Op::Variance;
  }
  return true;
}

}  // namespace nvfuser_bench
