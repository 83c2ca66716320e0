#pragma once

#include "fusions/compiler/cuda/runtime/intrinsics.cuh"
#include "fusions/compiler/runtime/range_check.h"

#define NVFUSER_RANGE_CHECK(name)                                             \
  NVFUSER_ENTRY(name, Plan::kThreads, 1, Arguments<Plan>, arguments) {        \
    awaitEarlierLaunch();                                                     \
    Plan::run(arguments, Size{blockIndex()} * Plan::kThreads + threadIndex(), \
              Size{blockCount()} * Plan::kThreads);                           \
  }
