// Registers a built-in family in fp32, fp16 and bf16. Unlike NVFUSER_BENCHMARK, these give way to a
// user's family of the same stem, so a new built-in family breaks no existing program. For the same
// reason its setup function belongs in the inline namespace `built_in`, where no user's clashes.
#pragma once

#include "utils/registry/registry.h"

// Registers <stem> and <stem>_BWD.
#define NVFUSER_BUILT_IN(stem, family) \
  NVFUSER_BENCHMARK_STATIC_ = ::nvfuser_bench::Registry::global().addBuiltIn(#stem, family, true)

#define NVFUSER_BUILT_IN_FORWARD(stem, family) \
  NVFUSER_BENCHMARK_STATIC_ = ::nvfuser_bench::Registry::global().addBuiltIn(#stem, family, false)
