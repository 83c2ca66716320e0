// LibTorch makes a scalar on a GPU with a fill kernel. The lazy engine reads such scalars back, as
// the bounds of a slice for example, and so does the loss scaler. NaN stops both, so with
// NVFUSER_BENCH_STAND_IN_SCALARS set, a fill of one element is remembered. It is not the default,
// because no other kernel overwrites the value, and a stale zero could pass a check of results.
#pragma once

#include <string>

namespace nvfuser_bench::stand_in {

// Does nothing for any other kernel.
void rememberScalarFill(const std::string& kernel, void** parameters);

// Leaves `to` as it is, unless a scalar of that size was filled in at `from`.
void recallScalar(void* to, const void* from, size_t bytes);

}  // namespace nvfuser_bench::stand_in
