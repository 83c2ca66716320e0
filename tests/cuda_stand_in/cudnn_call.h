#pragma once

#include <cudnn.h>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

// For descriptors, which still work after a fault.
inline cudnnStatus_t cudnnHostCall(const char* function, const Body& body) {
  return answer(function, body) == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

inline cudnnStatus_t cudnnDeviceCall(const char* function, const Body& body) {
  return runtimeCall(function, body) == cudaSuccess ? CUDNN_STATUS_SUCCESS
                                                    : CUDNN_STATUS_EXECUTION_FAILED;
}

}  // namespace nvfuser_bench::stand_in
