#pragma once

#include <driver_types.h>

namespace nvfuser_bench::stand_in {

// Refuses a stream that is neither a default one nor alive.
void requireStream(cudaStream_t stream);

}  // namespace nvfuser_bench::stand_in
