#include "fusions/attention.h"

namespace nvfuser_bench {

Value attend(const Value& q, const Value& k, const Value& v, const std::string& key,
             const AttentionOptions& options, const std::optional<Value>& mask) {
  const Value scores = matmul(q, k, {"batch", "head", "query", key}).named("scores");
  const Value scaled = scores * rsqrt(count(q, {"dim"}));
  const Value logits = mask ? scaled + *mask : scaled;
  const Value weights =
      maskedSoftmax(options.isCausal ? causal(logits, "query", key) : logits, {key});
  return matmul(options.dropout > 0 ? dropout(weights, options.dropout) : weights, v,
                {"batch", "head", "query", "dim"})
      .named("context");
}

void setupAttention(Fusion& fusion, DataType dtype, const AttentionOptions& options) {
  const Value q = fusion.input("q", dtype, {"batch", "head", "query", "dim"});
  const Value k = fusion.input("k", dtype, {"batch", "head", "key", "dim"});
  const Value v = fusion.input("v", dtype, k.axes());
  fusion.output("y", attend(q, k, v, "key", options));
}

}  // namespace nvfuser_bench
