#pragma once

#include <string>

#include "base/shared_library.h"

namespace nvfuser_bench {

// Queries one GPU through NVML, the driver's management library. The constructor throws Error if
// that is missing.
class Nvml {
 public:
  explicit Nvml(const std::string& pciBusId, const std::string& library = "libnvidia-ml.so.1");
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  std::string driverVersion() const;

  // These return 0 and false if the GPU does not report the value.
  double clockMHz() const;
  bool isThrottled() const;
  // Returns true if another process computes on the GPU. This process must have its context.
  bool isShared() const;

 private:
  SharedLibrary library_;
  int (*shutDown_)();
  void* device_ = nullptr;
};

}  // namespace nvfuser_bench
