// Finds attention in a graph, so that one tiled kernel can compute it without storing the scores.
#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

// Something that the softmax's exponentials are multiplied or divided by. A condition, as in
// where(kept, x, 0), is a factor of 0 or 1.
struct Factor {
  NodeId value;
  PointwiseOp function;  // Mul, Div or Where
};

// The nodes of one attention, by the role that they play in its kernel. `@` is a matrix product.
//
//   Forward:  scores  = q @ k, and logits is any pointwise function of them
//             results = {(exp(logits - max(logits)) * factors) @ v}
//   Backward: scores  = q @ k, and weightGradient = gradient @ v
//             weights is any pointwise function of the scores, and scoreGradient of both
//             results = {scoreGradient @ k, scoreGradient @ q, weights @ gradient}
//
// With grouped queries, several heads of q share one head of k and v. The last two results then
// also sum over the group.
struct Attention {
  bool isBackward = false;
  Axes batch{};  // of q, with those of `group` last
  Axes group{};  // the batch axes that k and v lack
  std::string query{};
  std::string key{};
  std::string dim{};       // the axis that q @ k sums over: the head size
  std::string valueDim{};  // the same for v
  NodeId q = -1;
  NodeId k = -1;
  NodeId v = -1;
  NodeId scores = -1;
  std::vector<NodeId> results{};
  std::vector<NodeId> interior{};  // the nodes of the scores' size, which are never stored

  // Forward only.
  NodeId logits = -1;
  NodeId exponentials = -1;
  NodeId probabilities = -1;  // the exponentials times their first factor: the softmax's result
  NodeId largest = -1;        // the maximum of a query's logits
  NodeId total = -1;          // the sum of a query's exponentials
  NodeId lengths = -1;        // if set, every logit from this position on is -infinity
  std::vector<Factor> elementFactors{};  // vary along the keys, as a dropout mask does
  std::vector<Factor> rowFactors{};      // the same for all keys, as 1 / total is

  // Backward only. `gradient` is that of the forward result.
  NodeId gradient = -1;
  NodeId weightGradient = -1;
  NodeId weights = -1;
  NodeId scoreGradient = -1;

  // The batch axes of k and v.
  Axes keyBatch() const { return {batch.begin(), batch.end() - std::ssize(group)}; }
  // The operands of the kernel's matrix products.
  std::vector<NodeId> matrices() const {
    return isBackward ? std::vector{q, k, v, gradient} : std::vector{q, k, v};
  }
  // The values that the runtime header computes and passes to generated code.
  std::vector<NodeId> given() const {
    return isBackward ? std::vector{scores, weightGradient}
                      : std::vector{scores, exponentials, largest, total};
  }
  // The values that generated code computes from those.
  std::vector<NodeId> generated() const;
};

// No two of the attentions share a matrix product.
std::vector<Attention> findAttention(const Graph& graph);

// Says what keeps `product` from being the last step of a forward attention, with the weights as
// its operand on `side`.
std::string obstacleToAttention(const Graph& graph, NodeId product, int side);

}  // namespace nvfuser_bench::compiler
