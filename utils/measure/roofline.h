// The roofline is the least time that a case could take: the longer of a copy that moves as many
// bytes, and its arithmetic at the peak rate. Both are measured on the device.
#pragma once

#include <map>

#include "fusions/compiler/ir/cost.h"
#include "utils/devices/device.h"

namespace nvfuser_bench {

// The fastest of the device's ways to copy, for a copy that moves as many bytes as `cost`.
class RooflineCopy {
 public:
  RooflineCopy(Device& device, const compiler::Cost& cost, const Protocol& protocol);

  // The call owns its two buffers. Drop it after its sample, and the rows' outputs can use the same
  // memory.
  Call bind() const;

 private:
  Device& device_;
  int64_t bytes_;
  size_t fastest_ = 0;
};

class Roofline {
 public:
  explicit Roofline(Device& device) : device_(device) {}

  // Returns the time of the arithmetic at the peak rate, or 0 if the copy takes longer.
  double arithmeticSeconds(const compiler::Cost& cost, DataType dtype, double copySeconds);

  // Samples the copy alone, and returns the longer of the two times.
  double floorSeconds(const compiler::Cost& cost, DataType dtype, const Protocol& protocol,
                      const SamplingRule& rule);

 private:
  // Measures the arithmetic rate again, and returns the best so far. One measurement is not enough,
  // since a shared machine can run at half speed for seconds.
  double improveRate(DataType dtype);

  Device& device_;
  std::map<DataType, double> flopsPerSecond_;
};

}  // namespace nvfuser_bench
