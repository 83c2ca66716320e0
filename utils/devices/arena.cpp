#include "utils/devices/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "base/errors.h"

namespace nvfuser_bench {

Arena::Arena()
    : reservedBytes_(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      reserved_(mmap(nullptr, reservedBytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (reserved_ == MAP_FAILED) {
    refuse("cannot reserve ", reservedBytes_, " bytes of address space; is ulimit -v set?");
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
