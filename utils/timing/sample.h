#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace nvfuser_bench {

// The work that is timed.
using Call = std::function<void()>;

// How every call of one case is timed.
struct Protocol {
  bool coldCache = true;
  bool gated = false;
};

// Of one call. What the device's allocator does not tell is left empty.
struct MemoryUse {
  std::optional<int64_t> allocated{};  // the most at once, above what it began with
  std::optional<int64_t> reserved{};   // the most that the allocator held for all tensors
  std::optional<int64_t> retries{};    // after freeing its cache
};

struct Sample {
  double seconds = 0;
  double hostSeconds = 0;  // that the calling thread spent inside the call
  bool throttled = false;
  double clockMHz = 0;
};

}  // namespace nvfuser_bench
