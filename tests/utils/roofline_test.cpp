#include "utils/measure/roofline.h"

#include <gtest/gtest.h>

#include "tests/support/fake_device.h"

namespace nvfuser_bench {
namespace {

TEST(Roofline, ASlowMatrixLibraryDoesNotRaiseTheFloor) {
  FakeDevice device;
  Roofline roofline(device);
  const auto floorAt = [&](double flops, DataType dtype) {
    const compiler::Cost cost{.bytesRead = 1000, .bytesWritten = 1000, .flops = flops};
    return roofline.floorSeconds(cost, dtype, {}, device.samplingRule());
  };
  for (const DataType dtype : {DataType::Float, DataType::Half}) {
    EXPECT_DOUBLE_EQ(floorAt(1e4, dtype), 1e-6);
    EXPECT_DOUBLE_EQ(floorAt(1e6, dtype), 1e-5);
  }
  EXPECT_DOUBLE_EQ(floorAt(1e6, DataType::BFloat16), 5e-6);
}

}  // namespace
}  // namespace nvfuser_bench
