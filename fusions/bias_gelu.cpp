#include "fusions/bias_gelu.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {

namespace {

Value biasedInput(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  return x + fusion.input("bias", dtype, {"hidden"});
}

}  // namespace

void setupBiasGelu(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(gelu(biasedInput(fusion, dtype)), dtype));
}

void built_in::setupBiasGeluTanh(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(ops::geluTanh(biasedInput(fusion, dtype)), dtype));
}

}  // namespace nvfuser_bench
