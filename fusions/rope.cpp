#include "fusions/rope.h"

#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

namespace {

// Element i of a head's first half turns together with element i of its second half.
struct Halves {
  Value first;
  Value second;
};

Halves halvesOf(const Value& x) {
  const std::vector<Value> halves = ops::slices(x, "dim", {"pair", "pair"});
  return {halves[0], halves[1]};
}

// Working on the halves lets the norm and the rotation be one kernel.
Halves normalisedHead(const Halves& x, const Halves& weight) {
  const Value meanSquare = 0.5 * mean(square(x.first) + square(x.second), {"pair"});
  // 0 times infinity makes NaN of an overflow, as in rmsNorm. It would otherwise give zeros.
  const Value inverseRms = rsqrt(meanSquare + 1e-6 + 0 * detach(meanSquare)).named("inverse_rms");
  return {x.first * inverseRms * weight.first, x.second * inverseRms * weight.second};
}

void setupRotation(Fusion& fusion, DataType dtype, bool normalises) {
  const Value q = fusion.input("q", dtype, {"batch", "position", "head", "dim"});
  const Value k = fusion.input("k", dtype, {"batch", "position", "kv_head", "dim"});
  const Value cosine = detach(fusion.input("cos", dtype, {"position", "pair"}));
  const Value sine = detach(fusion.input("sin", dtype, {"position", "pair"}));
  for (const auto& [name, input] : {std::pair<std::string, Value>("q", q), {"k", k}}) {
    Halves x = halvesOf(input);
    if (normalises) {
      x = normalisedHead(x, halvesOf(fusion.input(name + "_weight", dtype, {"dim"})));
    }
    fusion.output(name + "_rotated",
                  ops::concatenate({cast(x.first * cosine - x.second * sine, dtype),
                                    cast(x.second * cosine + x.first * sine, dtype)},
                                   {"pair", "pair"}, "dim"));
  }
}

}  // namespace

void setupRope(Fusion& fusion, DataType dtype) { setupRotation(fusion, dtype, false); }
void setupQkNormRope(Fusion& fusion, DataType dtype) { setupRotation(fusion, dtype, true); }

}  // namespace built_in
}  // namespace nvfuser_bench
