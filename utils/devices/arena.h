#pragma once

#include <cstddef>
#include <map>

namespace nvfuser_bench {

// Allocates large blocks from huge pages that the process keeps once it has touched them. Faulting
// in fresh pages for each case would take a sixth of a run, and the system's heap would fragment.
class Arena {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;

  // Reserves as much address space as the machine has memory, or most of what `ulimit` allows.
  Arena();
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Returns the lowest free block that fits, so that a repeated call gets the same addresses.
  // `bytes` must be a multiple of kHugePage.
  void* take(size_t bytes);
  void giveBack(void* address, size_t bytes);
  size_t freeBytes() const;

 private:
  size_t reservedBytes_;
  void* reserved_;
  std::map<char*, size_t> free_;
};

}  // namespace nvfuser_bench
