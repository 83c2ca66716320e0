// The least time that a case could take on a device, from measured copies and arithmetic.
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
  // The best rate so far, after another try: a shared machine can run at half speed for seconds.
  double improveRate(DataType dtype);

  Device& device_;
  std::map<DataType, double> flopsPerSecond_;
};

}  // namespace nvfuser_bench
