// The rules of table.cpp that need more than a line. Each returns the terms of a call's results.
#pragma once

#include "utils/capture/lowering/site.h"

namespace nvfuser_bench::capture::rules {

using Results = std::vector<Term>;

// view_rules.cpp
Results reshape(const Site& site);
Results transpose(const Site& site);
Results permute(const Site& site);
Results expand(const Site& site);
Results slice(const Site& site);
Results select(const Site& site);
Results split(const Site& site);
Results unbind(const Site& site);
Results concatenate(const Site& site);
Results stack(const Site& site);
Results pad(const Site& site);

// elementwise_rules.cpp
Results convert(const Site& site);
Results fill(const Site& site);
Results add(const Site& site);
Results divide(const Site& site);
Results clamp(const Site& site);
Results gelu(const Site& site);
Results relu(const Site& site);
Results dropout(const Site& site);
Results triangle(const Site& site);

// reduction_rules.cpp
using Reduction = Value (*)(const Value&, const Axes&);
Results reduce(const Site& site, Reduction reduction);
Results variance(const Site& site);
Results vectorNorm(const Site& site);
Results weightNorm(const Site& site);
Results softmax(const Site& site);
Results layerNorm(const Site& site);
Results rmsNorm(const Site& site);
Results groupNorm(const Site& site);
Results batchNorm(const Site& site);

// index_rules.cpp
Results embedding(const Site& site);
Results gather(const Site& site);
Results crossEntropy(const Site& site);

// product_rules.cpp
Results linear(const Site& site);
Results matmul(const Site& site);
Results attention(const Site& site);

// pooling_rules.cpp
Results pool(const Site& site);
Results adaptiveAveragePool(const Site& site);

}  // namespace nvfuser_bench::capture::rules
