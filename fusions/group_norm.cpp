#include "fusions/group_norm.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

void setupGroupNorm(Fusion& fusion, DataType dtype) {
  const auto grouped = [&](const char* name, const Axes& axes) {
    return ops::splitAxis(fusion.input(name, dtype, axes), "channel", {{"group", 32}, "member"});
  };
  const Value x = grouped("x", {"batch", "channel", "height", "width"});
  const Value weight = grouped("weight", {"channel"});
  const Value bias = grouped("bias", {"channel"});
  const auto [average, variance] = meanAndVariance(x, {"member", "height", "width"});
  const Value inverseStd = rsqrt(variance + 1e-6).named("inverse_std");
  const Value normalised = ((x - average).named("centred") * inverseStd).named("normalised");
  const Value y = ops::silu(normalised * weight + bias);
  fusion.output("y", ops::mergeAxes(cast(y, dtype), {"group", "member"}, "channel"));
}

}  // namespace built_in
}  // namespace nvfuser_bench
