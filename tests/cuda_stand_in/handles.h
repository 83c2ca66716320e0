#pragma once

#include <cstdint>
#include <map>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

// The objects behind one type of opaque handle, such as cudaEvent_t.
template <class Handle, class Object>
class Handles {
 public:
  static Handle create(Object object = {}) {
    // Numbers that are never used twice, and lie past those of CUDA's default streams.
    static uintptr_t next = 0x100;
    const auto handle = reinterpret_cast<Handle>(next++);  // NOLINT(performance-no-int-to-ptr)
    lasting<Handles>().objects_.emplace(handle, std::move(object));
    return handle;
  }

  static Object& at(Handle handle) {
    std::map<Handle, Object>& objects = lasting<Handles>().objects_;
    require(objects.contains(handle), cudaErrorInvalidResourceHandle, "the handle ",
            static_cast<const void*>(handle), " was never created, or has been destroyed");
    return objects.at(handle);
  }

  static void destroy(Handle handle) {
    at(handle);
    lasting<Handles>().objects_.erase(handle);
  }

 private:
  std::map<Handle, Object> objects_;
};

}  // namespace nvfuser_bench::stand_in
