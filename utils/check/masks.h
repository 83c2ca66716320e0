// Checks a variant's dropout and ReLU masks. The reference applies them as given, so comparing
// results cannot reveal a wrong mask.
#pragma once

#include <ATen/core/Tensor.h>

namespace nvfuser_bench {

// Each returns what is wrong with the mask, or an empty string.

std::string checkKeepRate(const at::Tensor& mask, double keepRate);

// A ReLU's mask may disagree with the sign of the reference's `operand` only where that is near
// zero: within `tolerance` times its root mean square.
std::string checkRelu(const at::Tensor& mask, const at::Tensor& operand, double tolerance);

}  // namespace nvfuser_bench
