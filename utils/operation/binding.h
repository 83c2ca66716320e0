// Makes every kind of row callable in the same way, forward or backward.
#pragma once

#include "fusions/compiler/executor/executor.h"
#include "nvfuser_bench/benchmark.h"
#include "utils/operation/operation.h"

namespace nvfuser_bench {

// A variant on one set of Operation::inputs(). For a backward pass, the forward pass has been run.
struct Binding {
  std::function<Tensors()> call;           // what is timed
  std::function<Tensors()> callWithMasks;  // the same results, and then the masks behind them
};

// Further tensors after the operation's inputs go to `forward` after the fusion's.
Binding bindLibTorch(const Operation& operation, const Implementation& forward,
                     const Tensors& inputs);

// The generated kernels of an operation. It must outlive its bindings.
class FusedVariant {
 public:
  FusedVariant(const Operation& operation, compiler::Backend& backend);

  Binding bind(const Tensors& inputs);

  // The schedule of the latest binding.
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
