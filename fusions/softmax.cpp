#include "fusions/softmax.h"

namespace nvfuser_bench {

void setupSoftmaxInner(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  fusion.output("y", cast(softmax(x, {"hidden"}), dtype));
}

void setupSoftmaxOuter(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"hidden", "row"});
  fusion.output("y", cast(softmax(x, {"hidden"}), dtype));
}

namespace {

Value maskedWeights(Fusion& fusion, DataType dtype) {
  const Value scores = fusion.input("scores", dtype, {"batch", "head", "query", "key"});
  const Value mask = detach(fusion.input("mask", dtype, {"batch", "key"}));
  return softmax(scores * 0.125 + mask, {"key"});
}

}  // namespace

void setupScaleMaskSoftmaxDropout(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(dropout(maskedWeights(fusion, dtype), 0.1), dtype));
}

void built_in::setupScaleMaskSoftmax(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(maskedWeights(fusion, dtype), dtype));
}

}  // namespace nvfuser_bench
