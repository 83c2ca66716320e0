#pragma once

#include "utils/devices/device.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench {

// Lets a run go on after an error.
class RowErrorHandler {
 public:
  RowErrorHandler(Device& device, Ledger& ledger) : device_(device), ledger_(ledger) {}

  // Runs `work`. If it throws, `rows` have failed, or were skipped for lack of memory or by Ctrl-C.
  // Once the device is lost, rows are left for --resume, since their failing would not be their
  // fault.
  void run(const std::vector<std::string>& rows, const std::function<void()>& work);

 private:
  Device& device_;
  Ledger& ledger_;
  bool deviceIsLost_ = false;
};

}  // namespace nvfuser_bench
