#include "fusions/llama_layer.h"

#include "base/algorithms.h"
#include "fusions/attention.h"
#include "nvfuser_bench/ops.h"

namespace nvfuser_bench {
inline namespace built_in {

namespace {

// Each weight becomes an input of the fusion where it is first used.
struct LlamaParts {
  Fusion& fusion;
  DataType dtype;

  Value norm(const std::string& name, const Value& x) const {
    const Value weight = fusion.input(name + "_weight", dtype, {"embed"});
    return cast(rmsNorm(x, weight, 1e-6), dtype).named(name);
  }

  Value linear(const std::string& name, const Value& x, const Axes& from, const Axes& to) const {
    const Value weight = fusion.input(name + "_weight", dtype, unionOf(to, from));
    return matmul(x, weight, unionOf({"batch", "query"}, to)).named(name);
  }

  Value attention(const Value& x, const Value& cosine, const Value& sine) const {
    const auto rotated = [&](const Value& heads) {
      const std::vector<Value> halves = ops::slices(heads, "dim", {"pair", "pair"});
      return ops::concatenate({cast(halves[0] * cosine - halves[1] * sine, dtype),
                               cast(halves[1] * cosine + halves[0] * sine, dtype)},
                              {"pair", "pair"}, "dim");
    };
    const Value q = rotated(linear("q", x, {"embed"}, {"kv_head", "group", "dim"}));
    const Value k = rotated(linear("k", x, {"embed"}, {"kv_head", "dim"}));
    const Value v = linear("v", x, {"embed"}, {"kv_head", "dim"});
    const Value context = attendInGroups(q, renamed(k, "query", "key"), renamed(v, "query", "key"));
    return linear("out", context, {"kv_head", "group", "dim"}, {"embed"});
  }

  Value mlp(const Value& x) const {
    const Value gate = linear("gate", x, {"embed"}, {"hidden"});
    const Value up = linear("up", x, {"embed"}, {"hidden"});
    return linear("down", ops::silu(gate) * up, {"hidden"}, {"embed"});
  }
};

}  // namespace

void setupLlamaLayer(Fusion& fusion, DataType dtype) {
  const LlamaParts parts{fusion, dtype};
  const Value x = fusion.input("x", dtype, {"batch", "query", "embed"});
  const Value cosine = detach(fusion.input("cos", dtype, {"query", "pair"}));
  const Value sine = detach(fusion.input("sin", dtype, {"query", "pair"}));
  const Value attended = x + parts.attention(parts.norm("attention_norm", x), cosine, sine);
  fusion.output("y", cast(attended + parts.mlp(parts.norm("mlp_norm", attended)), dtype));
}

}  // namespace built_in
}  // namespace nvfuser_bench
