#pragma once

#include "base/algorithms.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/differentiate.h"

namespace nvfuser_bench {

struct TensorForm {
  std::string name;
  DataType dtype;
  Axes axes;
};

// What the rows of a case compute: a fusion, or its backward pass.
struct Operation {
  explicit Operation(compiler::Graph graph, bool isBackward = false);

  const compiler::Graph& timedGraph() const { return derivative ? derivative->backward : fusion; }

  // The fusion's inputs, then the gradients that a backward pass starts from.
  std::vector<TensorForm> inputs() const;
  // The outputs and then the updated inputs, or else the gradients.
  std::vector<TensorForm> results() const;
  std::vector<TensorForm> masks() const;

  // What the backward graph takes: tensors, or their layouts. `given` is in the order of inputs().
  template <class T>
  std::vector<T> backwardInputs(const std::vector<T>& given,
                                const std::vector<T>& forwardOutputs) const {
    return derivative.value().backwardInputs(
        given, forwardOutputs, {given.begin() + std::ssize(fusion.inputs), given.end()});
  }

  // The most products on a path from an input to a result, each of which rounds its operands.
  int productDepth() const;

  // Saved values earn no bytes, or saving more would look faster. Masked scores earn no flops.
  compiler::Cost cost(const compiler::Extents& extents) const;

  // The type of an output that the backward pass starts from, if that is rounded to 16 bits.
  std::optional<DataType> roundedOutput() const;

  compiler::Graph fusion;
  std::optional<compiler::Derivative> derivative;

 private:
  compiler::Graph simplified_;  // the timed graph
};

}  // namespace nvfuser_bench
