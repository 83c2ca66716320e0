#include "fusions/batch_norm.h"

namespace nvfuser_bench {

Value normalisedInput(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"batch", "channel", "height", "width"});
  const Value weight = fusion.input("weight", DataType::Float, {"channel"});
  const Value bias = fusion.input("bias", DataType::Float, {"channel"});
  const Value runningMean = fusion.input("running_mean", DataType::Float, {"channel"});
  const Value runningVariance = fusion.input("running_variance", DataType::Float, {"channel"});
  return batchNorm(x, weight, bias, runningMean, runningVariance, /*momentum=*/0.1, /*eps=*/1e-5);
}

void setupBatchNorm(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(normalisedInput(fusion, dtype), dtype));
}

void setupBatchNormAddRelu(Fusion& fusion, DataType dtype) {
  const Value normalised = normalisedInput(fusion, dtype);
  const Value residual = fusion.input("residual", dtype, normalised.axes());
  fusion.output("y", cast(relu(normalised + residual), dtype));
}

}  // namespace nvfuser_bench
