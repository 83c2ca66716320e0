#pragma once

#include "utils/devices/device.h"
#include "utils/results/ledger.h"

namespace nvfuser_bench {

// Turns exceptions into entries of the ledger, so that a run can go on with its other rows.
class RowErrorHandler {
 public:
  RowErrorHandler(Device& device, Ledger& ledger) : device_(device), ledger_(ledger) {}

  // Runs `work`. If it throws, `rows` are recorded as failed, or as skipped if the cause was a lack
  // of memory or Ctrl-C. Once the device is lost, later rows are skipped as interrupted, so that
  // --resume runs them.
  void run(const std::vector<std::string>& rows, const std::function<void()>& work);

 private:
  Device& device_;
  Ledger& ledger_;
  bool deviceIsLost_ = false;
};

}  // namespace nvfuser_bench
