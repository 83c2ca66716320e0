#pragma once

#include <dlfcn.h>

#include <string>

#include "base/errors.h"

namespace nvfuser_bench {

// A library opened with dlopen. It is never closed, so that profilers can still name its functions
// when the process ends.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
      refuse("cannot load ", dlerror());
    }
  }

  bool has(const std::string& name) const { return dlsym(handle_, name.c_str()) != nullptr; }

  template <class Function>
  Function* function(const std::string& name) const {
    void* address = dlsym(handle_, name.c_str());
    if (address == nullptr) {
      refuse("cannot load ", dlerror());
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace nvfuser_bench
