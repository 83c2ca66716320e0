#pragma once

#include <cstddef>

namespace nvfuser_bench::stand_in {

// Refuses bytes that do not lie within one allocation of device memory or of pinned host memory.
void requireOnDevice(const void* start, size_t bytes, const char* what);

// True for an address that a kernel would fault on: the host's own memory, or freed memory. False
// for what a kernel can reach, and for a number that is no address at all.
bool isHiddenFromKernels(const void* address);

}  // namespace nvfuser_bench::stand_in
