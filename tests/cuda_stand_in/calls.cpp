#include "tests/cuda_stand_in/calls.h"

#include <cuda_runtime_api.h>

#include <cstdio>
#include <mutex>
#include <utility>

namespace nvfuser_bench::stand_in {

namespace {

enum class Fault { None, Queued, Reported };

Fault fault = Fault::None;
uint64_t waits = 0;
thread_local cudaError_t lastError = cudaSuccess;

void failAfterFault() {
  if (fault == Fault::Reported) {
    throw Refusal{cudaErrorIllegalAddress, ""};
  }
}

}  // namespace

cudaError_t answer(const char* function, const Body& body) {
  const std::lock_guard lock(lasting<std::recursive_mutex>());
  try {
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    if (!refusal.reason.empty()) {
      std::fprintf(stderr, "CUDA stand-in refuses %s: %s\n", function, refusal.reason.c_str());
    }
    return refusal.code;
  }
}

cudaError_t runtimeCall(const char* function, const Body& body) {
  threadHasContext() = true;
  const cudaError_t code = answer(function, [&] {
    failAfterFault();
    body();
  });
  lastError = code == cudaSuccess ? lastError : code;
  return code;
}

cudaError_t driverCall(const char* function, const Body& body) {
  return answer(function, [&] {
    require(threadHasContext(), cudaErrorDeviceUninitialized, "this thread has no context");
    failAfterFault();
    body();
  });
}

bool& threadHasContext() {
  thread_local bool hasContext = false;
  return hasContext;
}

void queueFault() { fault = Fault::Queued; }

uint64_t waitCount() { return waits; }

void waitForDevice() {
  ++waits;
  fault = fault == Fault::None ? Fault::None : Fault::Reported;
  failAfterFault();
}

extern "C" {

cudaError_t cudaPeekAtLastError() {
  const cudaError_t sticky = answer(__func__, failAfterFault);
  return sticky != cudaSuccess ? sticky : lastError;
}

cudaError_t cudaGetLastError() {
  const cudaError_t code = cudaPeekAtLastError();
  lastError = cudaSuccess;
  return code;
}

const char* cudaGetErrorString(cudaError_t code) {
  switch (code) {
    case cudaSuccess:
      return "no error";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    default:
      return "refused by the CUDA stand-in";
  }
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
