// Finds the parts of a graph that a tiled kernel can compute without storing the scores.
#pragma once

#include "fusions/compiler/ir/graph.h"

namespace nvfuser_bench::compiler {

struct Factor {
  NodeId value;
  bool divides;
};

// Forward:  results = {(exp(logits - max(logits)) * factors) v}, for any pointwise function
//           `logits` of scores = q k.
// Backward: results = {scoreGradient k, scoreGradient q, weights gradient}, where `weights` and
//           `scoreGradient` are any pointwise functions of the scores and of gradient v.
struct Attention {
  bool isBackward = false;
  Axes batch{};
  std::string query{};
  std::string key{};
  std::string dim{};       // of q and k
  std::string valueDim{};  // of v
  NodeId q = -1;
  NodeId k = -1;
  NodeId v = -1;
  NodeId scores = -1;
  std::vector<NodeId> results{};
  std::vector<NodeId> interior{};  // all that has the scores' axes and depends on a product

  NodeId logits = -1;
  NodeId exponentials = -1;
  NodeId probabilities = -1;  // the exponentials with their first factor
  NodeId largest = -1;
  NodeId total = -1;
  std::vector<Factor> elementFactors{};
  std::vector<Factor> rowFactors{};  // these may depend on `largest` and `total`

  NodeId gradient = -1;
  NodeId weightGradient = -1;
  NodeId weights = -1;
  NodeId scoreGradient = -1;

  // What the kernel multiplies.
  std::vector<NodeId> matrices() const;
  // What it hands to generated code, and what that code computes.
  std::vector<NodeId> given() const;
  std::vector<NodeId> generated() const;
};

// No two of them share a product.
std::vector<Attention> findAttention(const Graph& graph);

}  // namespace nvfuser_bench::compiler
