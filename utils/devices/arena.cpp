#include "utils/devices/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "base/algorithms.h"
#include "utils/devices/host_memory.h"

namespace nvfuser_bench {

namespace {

// Under a limit, some room is left for the heap, the threads' stacks and the loaded kernels.
size_t bytesToReserve() {
  const int64_t allowed = mappableBytes();
  const int64_t forTheRest = std::min(allowed / 2, 256 * kMiB + allowed / 8);
  return std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), allowed - forTheRest);
}

}  // namespace

Arena::Arena() : reservedBytes_(bytesToReserve()) {
  // A system that does not overcommit memory grants only a part.
  while ((reserved_ = mmap(nullptr, reservedBytes_, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) == MAP_FAILED) {
    reservedBytes_ /= 2;
    if (reservedBytes_ < kHugePage) {
      throw std::bad_alloc();
    }
  }
  // This is only a hint, since the system may have huge pages turned off.
  madvise(reserved_, reservedBytes_, MADV_HUGEPAGE);
  void* start = reserved_;
  size_t bytes = reservedBytes_;
  std::align(kHugePage, kHugePage, start, bytes);
  free_[static_cast<char*>(start)] = bytes;
}

Arena::~Arena() { munmap(reserved_, reservedBytes_); }

void* Arena::take(size_t bytes) {
  for (const auto& range : free_) {
    const auto [start, length] = range;
    if (length >= bytes) {
      free_.erase(start);
      if (length > bytes) {
        free_[start + bytes] = length - bytes;
      }
      return start;
    }
  }
  throw std::bad_alloc();
}

size_t Arena::freeBytes() const {
  size_t bytes = 0;
  for (const auto& [start, length] : free_) {
    bytes += length;
  }
  return bytes;
}

void Arena::giveBack(void* address, size_t bytes) {
  auto* const start = static_cast<char*>(address);
  if (const auto next = free_.extract(start + bytes)) {
    bytes += next.mapped();
  }
  const auto after = free_.lower_bound(start);
  if (after != free_.begin() && std::prev(after)->first + std::prev(after)->second == start) {
    std::prev(after)->second += bytes;
  } else {
    free_[start] = bytes;
  }
}

}  // namespace nvfuser_bench
