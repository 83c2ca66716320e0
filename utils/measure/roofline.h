// The roofline is the least time that a case could take: the longer of a copy that moves as many
// bytes, and its arithmetic at the peak rate. Both are measured on the device.
#pragma once

#include <map>

#include "fusions/compiler/ir/cost.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

class Roofline {
 public:
  explicit Roofline(Device& device) : device_(device) {}

  double floorSeconds(const compiler::Cost& cost, DataType dtype, const Protocol& protocol,
                      const SamplingRule& rule);

 private:
  double copySeconds(int64_t bytes, const Protocol& protocol, const SamplingRule& rule);
  // Measures the arithmetic rate again, and returns the best so far. One measurement is not enough,
  // since a shared machine can run at half speed for seconds.
  double improveRate(DataType dtype);

  Device& device_;
  std::map<DataType, double> flopsPerSecond_;
};

}  // namespace nvfuser_bench
