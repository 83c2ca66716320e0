#pragma once

#include <cstdint>
#include <string>

namespace nvfuser_bench {

// The name of the range around each profiled call or training step.
constexpr const char* kIteration = "iteration";

struct Event {
  // The first three are on the host. A transfer copies or fills a GPU's memory.
  enum class Kind { Range, Operator, RuntimeCall, Kernel, Transfer };

  Kind kind;
  std::string name;
  int64_t startNs;
  int64_t durationNs;
  int64_t thread = 0;  // For an event on the GPU, its stream.
  // The id of this operator or range. A runtime call, a kernel or a transfer has the id of the
  // innermost operator or range that caused it.
  uint64_t owner = 0;
  uint64_t launch = 0;  // Shared by a runtime call and the GPU work that it queued.

  int64_t endNs() const { return startNs + durationNs; }
  bool isOnDevice() const { return kind >= Kind::Kernel; }
};

}  // namespace nvfuser_bench
