#include "fusions/layer_norm.h"

namespace nvfuser_bench {

constexpr double kEps = 1e-5;

void setupLayerNorm(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  const Value bias = fusion.input("bias", dtype, {"hidden"});
  fusion.output("y", cast(layerNorm(x, weight, bias, kEps), dtype));
}

void setupRmsNorm(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  fusion.output("y", cast(rmsNorm(x, weight, kEps), dtype));
}

void setupBiasDropoutAddLayerNorm(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  const Value bias = fusion.input("bias", dtype, {"hidden"});
  const Value xBias = fusion.input("x_bias", dtype, {"hidden"});
  const Value residual = fusion.input("residual", dtype, x.axes());
  const Value added = (dropout(x + xBias, 0.1) + residual).named("added");
  fusion.output("y", cast(layerNorm(added, weight, bias, kEps), dtype));
}

void built_in::setupAddRmsNorm(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value residual = fusion.input("residual", dtype, x.axes());
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  const Value added = cast(x + residual, dtype);
  fusion.output("y", cast(rmsNorm(added, weight, /*eps=*/1e-6), dtype));
  fusion.output("added", added);
}

}  // namespace nvfuser_bench
