#include "fusions/lookup.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

void setupEmbedding(Fusion& fusion, DataType dtype) {
  const Value table = fusion.input("table", dtype, {"word", "hidden"});
  const Value ids = fusion.input("ids", DataType::Int64, {"row"});
  fusion.output("y", cast(ops::gather(table, "word", ids), dtype));
}

void setupMoeCombine(Fusion& fusion, DataType dtype) {
  const Value rows = fusion.input("expert_rows", dtype, {"place", "hidden"});
  const Value places = fusion.input("places", DataType::Int64, {"token", "choice"});
  const Value weights = fusion.input("weights", dtype, places.axes());
  fusion.output("y", cast(sum(ops::gather(rows, "place", places) * weights, {"choice"}), dtype));
}

}  // namespace built_in
}  // namespace nvfuser_bench
