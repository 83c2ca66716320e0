#pragma once

#include "base/algorithms.h"
#include "fusions/compiler/ir/cost.h"
#include "fusions/compiler/passes/differentiate.h"
#include "utils/registry/family_description.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench {

struct TensorForm {
  std::string name;
  DataType dtype;
  Axes axes;
};

// What the rows of a case compute: a fusion, or its backward pass.
struct Operation {
  explicit Operation(compiler::Graph graph, bool isBackward = false,
                     std::shared_ptr<const RecordedRegion> region = nullptr);

  // False for a region of a captured model that has only a baseline.
  bool isFused() const { return !recorded || !recorded->unfused; }

  const compiler::Graph& timedGraph() const { return derivative ? derivative->backward : fusion; }

  // Lists the fusion's inputs, and then the incoming gradients of a backward pass.
  std::vector<TensorForm> inputs() const;
  // Lists the outputs and then the updated inputs, or the gradients for a backward pass.
  std::vector<TensorForm> results() const;
  std::vector<TensorForm> masks() const;

  // Selects the backward graph's inputs, as tensors or as layouts. `given` is in the order of
  // inputs().
  template <class T>
  std::vector<T> backwardInputs(const std::vector<T>& given,
                                const std::vector<T>& forwardOutputs) const {
    return derivative.value().backwardInputs(
        given, forwardOutputs, {given.begin() + std::ssize(fusion.inputs), given.end()});
  }

  // Returns the most matrix products on any path from an input to a result.
  int productDepth() const;

  // Counts the bytes and flops of one call. Saved values are not counted, or saving more would
  // raise the reported bandwidth. Neither is the arithmetic on masked attention scores, nor a
  // product in chunks that the backward pass computes again.
  compiler::Cost cost(const compiler::Extents& extents) const;

  // If the backward pass reads a forward output that was rounded to 16 bits, returns its type.
  std::optional<DataType> roundedOutput() const;

  compiler::Graph fusion;
  std::optional<compiler::Derivative> derivative;
  std::optional<MeanOfTerms> mean;
  std::shared_ptr<const RecordedRegion> recorded;

 private:
  compiler::Graph simplified_;  // The timed graph, after the simplify pass.
};

}  // namespace nvfuser_bench
