// Makes every kind of row callable in the same way, forward or backward.
#pragma once

#include "fusions/compiler/executor/executor.h"
#include "nvfuser_bench/benchmark.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

// A variant bound to one set of Operation::inputs(). For a backward row, the forward pass has
// already run.
struct Binding {
  std::function<Tensors()> call;           // The call that is timed.
  std::function<Tensors()> callWithMasks;  // Returns the masks too, after the results.
};

// Binds an implementation in LibTorch, which autograd differentiates for a backward row. Any
// tensors in `inputs` beyond the operation's own, such as masks, are passed on to `forward` after
// the fusion's inputs.
Binding bindLibTorch(const Operation& operation, const Implementation& forward,
                     const Tensors& inputs);

// The generated kernels of an operation. It must outlive its bindings.
class FusedVariant {
 public:
  FusedVariant(const Operation& operation, compiler::Backend& backend);

  Binding bind(const Tensors& inputs);

  // Describes the schedule of the latest binding.
  const std::string& label() const { return label_; }
  const std::optional<compiler::Tuning>& tuning() const { return tuning_; }

 private:
  const Operation& operation_;
  compiler::Executor timed_;
  std::optional<compiler::Executor> forward_;
  std::optional<compiler::Executor> masks_;
  std::string label_;
  std::optional<compiler::Tuning> tuning_;
};

}  // namespace nvfuser_bench
