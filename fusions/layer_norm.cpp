#include "fusions/layer_norm.h"

#include "nvfuser_bench/ops.h"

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

namespace {

void addSublayer(Fusion& fusion, DataType dtype, bool hasDropout) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  const Value bias = fusion.input("bias", dtype, {"hidden"});
  const Value xBias = fusion.input("x_bias", dtype, {"hidden"});
  const Value residual = fusion.input("residual", dtype, x.axes());
  const Value added =
      ((hasDropout ? dropout(x + xBias, 0.1) : x + xBias) + residual).named("added");
  fusion.output("y", cast(layerNorm(added, weight, bias, kEps), dtype));
}

}  // namespace

void setupBiasDropoutAddLayerNorm(Fusion& fusion, DataType dtype) {
  addSublayer(fusion, dtype, /*hasDropout=*/true);
}

void built_in::setupBiasAddLayerNorm(Fusion& fusion, DataType dtype) {
  addSublayer(fusion, dtype, /*hasDropout=*/false);
}

void built_in::setupAddRmsNorm(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value residual = fusion.input("residual", dtype, x.axes());
  const Value weight = fusion.input("weight", dtype, {"hidden"});
  const Value added = cast(x + residual, dtype);
  fusion.output("y", cast(rmsNorm(added, weight, /*eps=*/1e-6), dtype));
  fusion.output("added", added);
}

void built_in::setupRmsNormQuant(Fusion& fusion, DataType dtype) {
  constexpr double kLargest = 448;  // of e4m3, which makes NaN of a larger value
  const auto inGroups = [&](const std::string& name, const Axes& axes) {
    return ops::splitAxis(fusion.input(name, dtype, axes), "hidden", {"group", {"member", 128}});
  };
  const Value x = inGroups("x", {"row", "hidden"});
  const Value y = cast(rmsNorm(x, inGroups("weight", {"hidden"}), /*eps=*/1e-6), dtype);
  const Value scale = maximum(max(abs(y), {"member"}), 1e-10) / kLargest;
  const Value scaled = ops::minimum(maximum(y * (1 / scale), -kLargest), kLargest);
  fusion.output("values",
                ops::mergeAxes(cast(scaled, DataType::Float8E4M3), {"group", "member"}, "hidden"));
  fusion.output("scales", scale);
}

}  // namespace nvfuser_bench
