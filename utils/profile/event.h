#pragma once

#include <cstdint>
#include <string>

namespace nvfuser_bench {

// Encloses one profiled call or step.
constexpr const char* kIteration = "iteration";

struct Event {
  // The first three are on the host. A transfer copies or fills a GPU's memory.
  enum class Kind { Range, Operator, RuntimeCall, Kernel, Transfer };

  Kind kind;
  std::string name;
  int64_t startNs;
  int64_t durationNs;
  int64_t thread = 0;  // or the stream
  // An operator's own number. For the last three kinds, that of the innermost operator or range.
  uint64_t owner = 0;
  uint64_t launch = 0;  // joins a runtime call and the work that it queued

  int64_t endNs() const { return startNs + durationNs; }
  bool isOnDevice() const { return kind >= Kind::Kernel; }
};

}  // namespace nvfuser_bench
