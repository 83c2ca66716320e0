#include "fusions/reduction.h"

namespace nvfuser_bench {
inline namespace built_in {

void setupReductionInner(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(sum(fusion.input("x", dtype, {"kept", "reduced"}), {"reduced"}), dtype));
}

void setupReductionOuter(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(sum(fusion.input("x", dtype, {"reduced", "kept"}), {"reduced"}), dtype));
}

}  // namespace built_in
}  // namespace nvfuser_bench
