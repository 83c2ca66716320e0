#include "fusions/transpose.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

void setupTranspose(Fusion& fusion, DataType dtype) {
  const Value a = fusion.input("a", dtype, {"batch", "row", "column"});
  const Value b = fusion.input("b", dtype, a.axes());
  fusion.output("y", ops::contiguous(cast(maximum(a + b, 0), dtype), {"batch", "column", "row"}));
}

}  // namespace built_in
}  // namespace nvfuser_bench
