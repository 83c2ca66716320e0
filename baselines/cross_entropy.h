// The inputs are the logits, or the activations and the weights that make them. The labels are
// last.
#pragma once

#include "baselines/tensors.h"

namespace nvfuser_bench {

namespace baselines {
constexpr int64_t kIgnoredLabel = -100;

Tensors crossEntropy(const Tensors& inputs);
Tensors linearCrossEntropy(const Tensors& inputs);
}  // namespace baselines

namespace references {
Tensors crossEntropy(const Tensors& inputs);
Tensors linearCrossEntropy(const Tensors& inputs);

// Counts the labels that are not ignored.
int64_t countLabels(const Tensors& inputs);
}  // namespace references

}  // namespace nvfuser_bench
