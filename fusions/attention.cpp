#include "fusions/attention.h"

#include "nvfuser_bench/ops.h"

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

inline namespace built_in {

Value attendInGroups(const Value& q, const Value& k, const Value& v) {
  const Value scores = matmul(q, k, {"batch", "kv_head", "group", "query", "key"}).named("scores");
  const Value logits = causal(scores * rsqrt(count(q, {"dim"})), "query", "key");
  return matmul(maskedSoftmax(logits, {"key"}), v, q.axes()).named("context");
}

void setupGroupedAttention(Fusion& fusion, DataType dtype) {
  const Value q = fusion.input("q", dtype, {"batch", "head", "query", "dim"});
  const Value k = fusion.input("k", dtype, {"batch", "kv_head", "key", "dim"});
  const Value v = fusion.input("v", dtype, k.axes());
  const Value context = attendInGroups(ops::splitAxis(q, "head", {"kv_head", "group"}), k, v);
  fusion.output("y", ops::mergeAxes(context, {"kv_head", "group"}, "head"));
}

void setupDecoding(Fusion& fusion, DataType dtype) {
  const Value heads = fusion.input("q", dtype, {"batch", "head", "dim"});
  const Value k = fusion.input("k", dtype, {"batch", "kv_head", "key", "dim"});
  const Value v = fusion.input("v", dtype, k.axes());
  const Value lengths = fusion.input("lengths", DataType::Int32, {"batch"});
  const Value q = ops::splitAxis(heads, "head", {"kv_head", "group"});
  const Value scores = matmul(q, k, {"batch", "kv_head", "group", "key"}).named("scores");
  const Value logits = ops::padded(scores * rsqrt(count(q, {"dim"})), "key", lengths);
  const Value context = matmul(maskedSoftmax(logits, {"key"}), v, q.axes()).named("context");
  fusion.output("y", ops::mergeAxes(context, {"kv_head", "group"}, "head"));
}

}  // namespace built_in

}  // namespace nvfuser_bench
