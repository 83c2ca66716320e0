#pragma once

#include <string>

#include "base/shared_library.h"

namespace nvfuser_bench {

// One GPU as the driver's management library sees it. The constructor throws Error without it.
class Nvml {
 public:
  explicit Nvml(const std::string& pciBusId, const std::string& library = "libnvidia-ml.so.1");
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  std::string driverVersion() const;

  // 0 and false where the GPU does not tell.
  double clockMHz() const;
  bool isThrottled() const;

 private:
  SharedLibrary library_;
  int (*shutDown_)();
  void* device_ = nullptr;
};

}  // namespace nvfuser_bench
