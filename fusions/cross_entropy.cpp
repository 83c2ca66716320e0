#include "fusions/cross_entropy.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

namespace {

void addLoss(Fusion& fusion, const Value& logits, DataType dtype) {
  const Value labels = fusion.input("labels", DataType::Int64, {"row"});
  fusion.output("loss", cast(ops::crossEntropy(logits, "word", labels), dtype));
}

}  // namespace

void setupCrossEntropy(Fusion& fusion, DataType dtype) {
  addLoss(fusion, fusion.input("logits", dtype, {"row", "word"}), dtype);
}

void setupLinearCrossEntropy(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"row", "hidden"});
  const Value weight = fusion.input("weight", dtype, {"word", "hidden"});
  addLoss(fusion, ops::inChunks(matmul(x, weight, {"row", "word"})), dtype);
}

}  // namespace built_in
}  // namespace nvfuser_bench
