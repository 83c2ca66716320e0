// Device memory is address space without access rights, so the host crashes if it touches it. It
// holds nothing: writes are dropped, and reads give bytes of all ones, which are NaN in every
// floating-point type. Zeros would let a check of results pass.
#include "tests/cuda_stand_in/memory.h"

#include <cuda_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>

#include "tests/cuda_stand_in/calls.h"
#include "tests/cuda_stand_in/h100.h"
#include "tests/cuda_stand_in/ordering.h"
#include "tests/cuda_stand_in/scalars.h"
#include "tests/cuda_stand_in/streams.h"

namespace nvfuser_bench::stand_in {

namespace {

constexpr int kUnknownByte = 0xff;

struct Allocation {
  char* start;
  size_t bytes;
  cudaMemoryType type;
};

class Allocations {
 public:
  void* allocate(size_t bytes, cudaMemoryType type) {
    const bool onDevice = type == cudaMemoryTypeDevice;
    if (onDevice && bytes > freeDeviceBytes) {
      throw Refusal{cudaErrorMemoryAllocation, ""};  // no misuse, so nothing is printed
    }
    // One byte more keeps the end of this allocation from being the start of another.
    void* start = mmap(nullptr, bytes + 1, onDevice ? PROT_NONE : PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(start != MAP_FAILED, cudaErrorMemoryAllocation, "the address space is used up");
    freeDeviceBytes -= onDevice ? bytes : 0;
    live_[start] = {static_cast<char*>(start), bytes, type};
    return start;
  }

  // The addresses stay reserved, so that a stale pointer never becomes valid again.
  void release(void* start, cudaMemoryType type) {
    if (start == nullptr) {
      return;
    }
    const auto found = live_.find(start);
    require(found != live_.end() && found->second.type == type, cudaErrorInvalidValue, start,
            " is no allocation of this kind");
    const size_t bytes = found->second.bytes;
    madvise(start, bytes, MADV_DONTNEED);
    mprotect(start, bytes + 1, PROT_NONE);
    freeDeviceBytes += type == cudaMemoryTypeDevice ? bytes : 0;
    live_.erase(found);
  }

  // Null if there is none. An allocation's end counts as within it.
  const Allocation* around(const void* address) const {
    const auto next = live_.upper_bound(address);
    const Allocation* last = next == live_.begin() ? nullptr : &std::prev(next)->second;
    return last != nullptr && address <= last->start + last->bytes ? last : nullptr;
  }

  size_t freeDeviceBytes = h100::kMemoryBytes;

 private:
  std::map<const void*, Allocation> live_;
};

cudaMemoryType memoryTypeOf(const void* address) {
  const Allocation* allocation = lasting<Allocations>().around(address);
  return allocation != nullptr ? allocation->type : cudaMemoryTypeUnregistered;
}

// Returns whether this side of a copy is device memory.
bool checkSide(const void* start, size_t bytes, cudaMemcpyKind kind, cudaMemcpyKind ifOnDevice,
               const char* what) {
  const cudaMemoryType type = memoryTypeOf(start);
  const bool mustBeOnDevice = kind == ifOnDevice || kind == cudaMemcpyDeviceToDevice;
  require(mustBeOnDevice || kind == cudaMemcpyDefault || type != cudaMemoryTypeDevice,
          cudaErrorInvalidValue, what, " is device memory, against the direction of the copy");
  if (mustBeOnDevice || type != cudaMemoryTypeUnregistered) {
    requireOnDevice(start, bytes, what);
  }
  return type == cudaMemoryTypeDevice;
}

void copyBytes(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const bool toDevice = checkSide(to, bytes, kind, cudaMemcpyHostToDevice, "the destination");
  const bool fromDevice = checkSide(from, bytes, kind, cudaMemcpyDeviceToHost, "the source");
  if (!toDevice && fromDevice) {
    std::memset(to, kUnknownByte, bytes);
    recallScalar(to, from, bytes);
  } else if (!toDevice) {
    std::memmove(to, from, bytes);
  }
}

}  // namespace

void requireOnDevice(const void* start, size_t bytes, const char* what) {
  if (bytes == 0) {
    return;
  }
  const Allocation* allocation = lasting<Allocations>().around(start);
  require(allocation != nullptr, cudaErrorInvalidValue, what, " is not in device memory");
  const size_t room = allocation->start + allocation->bytes - static_cast<const char*>(start);
  require(bytes <= room, cudaErrorInvalidValue, what, " has ", bytes,
          " bytes, but its allocation ends after ", room);
}

bool isHiddenFromKernels(const void* address) {
  // Linux maps nothing this low in a position-independent program, and sizes stay below it.
  constexpr uintptr_t kLowestAddress = uintptr_t{1} << 44;
  const auto number = reinterpret_cast<uintptr_t>(address);
  if (number < kLowestAddress || lasting<Allocations>().around(address) != nullptr) {
    return false;
  }
  // This call fails for a page that is not mapped.
  const char* page = static_cast<const char*>(address) - number % getpagesize();
  return msync(const_cast<char*>(page), 1, MS_ASYNC) == 0;
}

extern "C" {

cudaError_t cudaMalloc(void** start, size_t bytes) {
  return runtimeCall(
      __func__, [&] { *start = lasting<Allocations>().allocate(bytes, cudaMemoryTypeDevice); });
}

cudaError_t cudaHostAlloc(void** start, size_t bytes, unsigned /*flags*/) {
  return runtimeCall(__func__,
                     [&] { *start = lasting<Allocations>().allocate(bytes, cudaMemoryTypeHost); });
}

cudaError_t cudaFree(void* start) {
  return runtimeCall(__func__, [&] {
    waitForDevice();
    lasting<Allocations>().release(start, cudaMemoryTypeDevice);
  });
}

cudaError_t cudaFreeHost(void* start) {
  return runtimeCall(__func__, [&] { lasting<Allocations>().release(start, cudaMemoryTypeHost); });
}

cudaError_t cudaHostGetDevicePointer(void** onDevice, void* onHost, unsigned /*flags*/) {
  return runtimeCall(__func__, [&] {
    require(memoryTypeOf(onHost) == cudaMemoryTypeHost, cudaErrorInvalidValue, "it is not pinned");
    *onDevice = onHost;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtimeCall(__func__, [&] {
    *attributes = {};
    attributes->type = memoryTypeOf(address);
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return runtimeCall(__func__, [&] {
    *free = lasting<Allocations>().freeDeviceBytes;
    *total = h100::kMemoryBytes;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    queueWork(stream);
    copyBytes(to, from, bytes, kind);
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return runtimeCall(__func__, [&] {
    waitForDevice();
    copyBytes(to, from, bytes, kind);
  });
}

cudaError_t cudaMemsetAsync(void* start, int /*value*/, size_t bytes, cudaStream_t stream) {
  return runtimeCall(__func__, [&] {
    requireStream(stream);
    queueWork(stream);
    requireOnDevice(start, bytes, "the destination");
  });
}

cudaError_t cudaMemset(void* start, int value, size_t bytes) {
  return cudaMemsetAsync(start, value, bytes, nullptr);
}

}  // extern "C"

}  // namespace nvfuser_bench::stand_in
