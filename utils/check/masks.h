// Tests a variant's dropout masks as random numbers. The reference applies them as given, so
// comparing results cannot reveal a wrong mask. A right mask fails about once in 10^10 tests.
#pragma once

#include <ATen/core/Tensor.h>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// Returns what is wrong with the mask, or an empty string. It must also be independent of the
// `earlier` masks, to which its own start is then added.
std::string checkDropoutMask(const at::Tensor& mask, const Axes& axes, double keepRate,
                             std::vector<std::string>& earlier);

}  // namespace nvfuser_bench
