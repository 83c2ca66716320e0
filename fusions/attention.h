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

}  // namespace nvfuser_bench
