#pragma once

#include <optional>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

struct AttentionOptions {
  bool isCausal = false;
  double dropout = 0;
};

// softmax(q k / sqrt(dim)) v, as [batch, head, query, dim]. `key` is the axis that k and v run
// along, and `mask` is added to the scaled scores.
Value attend(const Value& q, const Value& k, const Value& v, const std::string& key,
             const AttentionOptions& options, const std::optional<Value>& mask = std::nullopt);

// Takes q, k and v as [batch, head, seq, dim].
void setupAttention(Fusion& fusion, DataType dtype, const AttentionOptions& options);

inline namespace built_in {

// Causal attention of q [batch, kv_head, group, query, dim] over k and v, which lack the group and
// have `key` in place of `query`. Their axes may come in any order.
Value attendInGroups(const Value& q, const Value& k, const Value& v);

// Takes q as [batch, head, seq, dim], and k and v as [batch, kv_head, seq, dim]. Consecutive heads
// of q share one of k and v.
void setupGroupedAttention(Fusion& fusion, DataType dtype);

// One query for each sequence, as [batch, head, dim], against k and v as above. The last input is
// each sequence's number of keys.
void setupDecoding(Fusion& fusion, DataType dtype);

}  // namespace built_in

}  // namespace nvfuser_bench
