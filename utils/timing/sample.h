#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace nvfuser_bench {

// The work that is timed.
using Call = std::function<void()>;

// How every call of one case is timed.
struct Protocol {
  // Whether the caches are flushed before each call.
  bool coldCache = true;
  // Whether a GPU's stream is held until the whole call is queued. See event_timer.h.
  bool gated = false;
  // Whether the call has a thread pool of its own, and so must wait until LibTorch's stops
  // spinning.
  bool awaitsIdleThreads = false;
};

// The memory use of one call. A field is empty if the device's allocator does not report it.
struct MemoryUse {
  std::optional<int64_t> allocated{};  // The peak, less what was in use before the call.
  std::optional<int64_t> reserved{};   // The most that the allocator held from the device.
  std::optional<int64_t> retries{};    // Allocations that were retried after freeing the cache.
};

// What other work on the machine did to a sample.
enum class Disturbance { None, LostCore, StolenCore, SharedGpu };

struct Sample {
  double seconds = 0;
  double hostSeconds = 0;  // The time that the calling thread spent inside the call.
  bool throttled = false;
  double clockMHz = 0;
  Disturbance disturbance = Disturbance::None;

  bool isDisturbed() const { return disturbance != Disturbance::None; }
};

// The samples of one row: one for each round, from the first round on.
using Series = std::vector<Sample>;

}  // namespace nvfuser_bench
