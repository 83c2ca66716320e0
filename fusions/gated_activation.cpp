#include "fusions/gated_activation.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

namespace {

void setupGated(Fusion& fusion, DataType dtype, Value (*activation)(const Value&)) {
  const Value gate = fusion.input("gate", dtype, {"row", "hidden"});
  const Value up = fusion.input("up", dtype, gate.axes());
  fusion.output("y", cast(activation(gate) * up, dtype));
}

}  // namespace

void setupSwiGlu(Fusion& fusion, DataType dtype) { setupGated(fusion, dtype, ops::silu); }
void setupGeGlu(Fusion& fusion, DataType dtype) { setupGated(fusion, dtype, ops::geluTanh); }

}  // namespace built_in
}  // namespace nvfuser_bench
