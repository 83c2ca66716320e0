// What every entry point shares: one lock, refusals, each thread's context, and the sticky error.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <sstream>

namespace nvfuser_bench::stand_in {

// The driver's error codes have the same numbers as the runtime's.
struct Refusal {
  cudaError_t code;
  std::string reason;
};

template <class... Parts>
void require(bool condition, cudaError_t code, const Parts&... reason) {
  if (!condition) {
    std::ostringstream text;
    (text << ... << reason);
    throw Refusal{code, text.str()};
  }
}

using Body = std::function<void()>;

// Runs `body` under the lock. A refusal is printed too, since the caller may swallow its code.
cudaError_t answer(const char* function, const Body& body);

// For a call that needs the device, and so fails after a fault. Like CUDA's runtime, it gives the
// thread a context, and leaves its error for cudaGetLastError.
cudaError_t runtimeCall(const char* function, const Body& body);

// The same for the driver, which refuses a thread without a context.
cudaError_t driverCall(const char* function, const Body& body);

bool& threadHasContext();

// Makes a kernel's fault known at the next wait, as on a GPU. From then on every call fails.
void queueFault();
void waitForDevice();
uint64_t waitCount();

// For state that must outlive the static destructors of LibTorch, which still call CUDA.
template <class State>
State& lasting() {
  static auto* const state = new State();
  return *state;
}

}  // namespace nvfuser_bench::stand_in
