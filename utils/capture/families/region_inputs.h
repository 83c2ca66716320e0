// Describes a captured tensor to the harness, which makes its values.
#pragma once

#include "utils/capture/file/captured_model.h"
#include "utils/capture/lowering/arrangement.h"

namespace nvfuser_bench::capture {

// Input number `index` of a subgraph, as the fusion takes it, or without `arrangement` as ATen
// does.
Input inputOf(const SharedModel& model, const Subgraph& part, size_t index,
              const std::optional<Arrangement>& arrangement);

std::vector<int> positionsNeedingGradient(const CapturedModel& model,
                                          const std::vector<TensorId>& tensors);
// The positions of the inputs whose gradient the backward pass computes. It may have none.
std::vector<int> differentiatedInputs(const CapturedModel& model, const Subgraph& part);

// The gradient that arrives at a tensor. It has the tensor's own order in memory.
Input gradientAt(const CapturedTensor& tensor);

}  // namespace nvfuser_bench::capture
