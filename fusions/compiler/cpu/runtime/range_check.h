#pragma once

#include "fusions/compiler/runtime/range_check.h"

// Like every CPU kernel, it does nothing when it is called without a workspace.
#define NVFUSER_RANGE_CHECK(name)                                                               \
  extern "C" __attribute__((visibility("default"))) Size name(const Arguments<Plan>* arguments, \
                                                              Size worker, Size workers) {      \
    if (arguments->workspace != nullptr) {                                                      \
      Plan::run(*arguments, worker, workers);                                                   \
    }                                                                                           \
    return 0;                                                                                   \
  }
