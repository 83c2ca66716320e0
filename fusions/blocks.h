// The parts that transformer blocks and models are built from.
#pragma once

#include <optional>

#include "fusions/transformer.h"

namespace nvfuser_bench {

// The types of a block's input, parameters, products and output. They differ only under autocast.
struct BlockTypes {
  DataType source;
  DataType parameter = source;
  DataType product = source;  // what a product rounds its operands to
  DataType result = source;
};

// Builds layers in `fusion`. Each parameter becomes an input of the fusion where it is first used.
struct Blocks {
  Fusion& fusion;
  BlockTypes types;
  BlockOptions options{};
  double dropoutRate = 0.1;
  double eps = 1e-5;

  Value source(const std::string& name, const std::string& seq) const;
  Value parameter(const std::string& name, const Axes& axes) const;
  Value weightOf(const std::string& name, Axes to, const Axes& from) const;

  // `x` in the type of products. If that takes a cast, the result is called `name`.
  Value forProduct(const Value& x, const std::string& name) const;
  Value dropped(const Value& x) const;

  // A linear layer that sums over the axes `from` of `x`, and gives it the axes `to`.
  Value linear(const std::string& name, const Value& x, const Axes& from, const Axes& to,
               bool hasBias = true) const;
  Value norm(const std::string& name, const Value& x) const;
  // layerNorm(dropout(branch) + residual), the end of a sublayer.
  Value addAndNorm(const std::string& name, const Value& residual, const Value& branch) const;
  Value feedForward(const Value& x, bool dropsHidden) const;

  // The projection before attention, and attention with the projection after it.
  Value intoHeads(const std::string& name, const Value& x, const Axes& to) const;
  Value fromHeads(const std::string& name, const Value& q, const Value& k, const Value& v,
                  bool isCausal, const std::optional<Value>& mask = std::nullopt) const;
};

}  // namespace nvfuser_bench
