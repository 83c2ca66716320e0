#include "fusions/reduction.h"

namespace nvfuser_bench::inline built_in {

void setupReductionInner(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(sum(fusion.input("x", dtype, {"kept", "reduced"}), {"reduced"}), dtype));
}

void setupReductionOuter(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(sum(fusion.input("x", dtype, {"reduced", "kept"}), {"reduced"}), dtype));
}

}  // namespace nvfuser_bench::inline built_in
