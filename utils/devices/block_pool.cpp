#include "utils/devices/block_pool.h"

#include <cstdlib>
#include <utility>

#include "base/algorithms.h"

namespace nvfuser_bench {

namespace {

constexpr size_t kCacheLine = 64;

bool isLarge(size_t bytes) { return bytes >= Arena::kHugePage; }

// A small block gets some spare room, so that a slightly larger request can reuse it.
size_t capacityFor(size_t bytes) {
  return isLarge(bytes) ? roundUp(bytes, Arena::kHugePage)
                        : roundUp(bytes + bytes / 64 + 1, kCacheLine);
}

void* allocateFresh(size_t capacity) {
  void* address = std::aligned_alloc(kCacheLine, capacity);
  if (address == nullptr) {
    throw std::bad_alloc();
  }
  return address;
}

}  // namespace

void* BlockPool::allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  size_t capacity = capacityFor(bytes);
  void* address = nullptr;
  if (isLarge(bytes)) {
    address = arena_.take(capacity);
  } else if (const auto fit = cached_.lower_bound(bytes);
             fit != cached_.end() && fit->first <= capacity + capacity / 4) {
    capacity = fit->first;
    address = fit->second;
    cached_.erase(fit);
  } else {
    address = allocateFresh(capacity);
  }
  live_[address] = {capacity, bytes};
  liveBytes_ += bytes;
  peakBytes_ = std::max(peakBytes_, liveBytes_);
  return address;
}

void BlockPool::free(void* address) {
  const std::lock_guard lock(mutex_);
  const Block block = live_.at(address);
  live_.erase(address);
  liveBytes_ -= block.bytes;
  if (isLarge(block.bytes)) {
    return arena_.giveBack(address, block.capacity);
  }
  // The block goes before others of its capacity, so that a repeated call gets the same blocks.
  cached_.emplace_hint(cached_.lower_bound(block.capacity), block.capacity, address);
}

void BlockPool::releaseCached() {
  const std::lock_guard lock(mutex_);
  for (const auto& [capacity, address] : std::exchange(cached_, {})) {
    std::free(address);
  }
}

int64_t BlockPool::liveBytes() {
  const std::lock_guard lock(mutex_);
  return static_cast<int64_t>(liveBytes_);
}

int64_t BlockPool::roomForLargeBlocks() {
  const std::lock_guard lock(mutex_);
  return static_cast<int64_t>(arena_.freeBytes());
}

int64_t BlockPool::takePeak() {
  const std::lock_guard lock(mutex_);
  const size_t peak = peakBytes_ - baseBytes_;
  peakBytes_ = baseBytes_ = liveBytes_;
  return static_cast<int64_t>(peak);
}

}  // namespace nvfuser_bench
