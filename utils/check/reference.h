#pragma once

#include <ATen/core/Tensor.h>

#include <map>

#include "nvfuser_bench/benchmark.h"
#include "utils/check/chunking.h"

namespace nvfuser_bench {

// Calls the implementation on copies of the inputs that it updates. Returns its outputs, then the
// updated inputs, and then the `extras` further tensors that it must return.
Tensors callOnCopies(const Operation& operation, const Implementation& implementation,
                     Tensors inputs, size_t extras);

// The float64 reference of one case, with one variant's masks.
class Reference {
 public:
  // `forward` computes the forward pass. Trials round to `noiseType`.
  Reference(const Operation& operation, const Implementation& forward, Tensors inputs,
            const Tensors& masks, DataType noiseType);

  // Returns the results in one part, and then the operand of each ReLU. The results of a mean are
  // weighted, so that those of the parts add up.
  const Tensors& expectedIn(const Part& part);

  // The types that trials round to, coarsest first. A kernel may keep in float32 what the fusion
  // lets it round, and near a tie that can move a result in a way that no coarser trial does.
  std::vector<DataType> trialTypes() const;

  // Returns how far rounding noise moves one of the expected tensors.
  at::Tensor movementIn(const Part& part, size_t index, DataType type, int trial);

 private:
  Tensors inputsIn(const Part& part) const;
  int64_t termsIn(const Part& part) const;
  double weightOf(const Part& part) const;
  Tensors run(const Tensors& inputs) const;

  const Operation& operation_;
  const Implementation& forward_;
  Tensors inputs_;  // The masks come last.
  std::vector<TensorForm> forms_;
  DataType noiseType_;
  int64_t terms_ = 0;  // Of the whole case, if its outputs are means.

  // The latest part's results, and its first trials, which most results and variants share.
  std::optional<int64_t> start_;
  Tensors expected_;
  std::map<std::pair<DataType, int>, Tensors> movements_;
};

}  // namespace nvfuser_bench
