#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// The rows of a table that int64 ids name. The table's gradient is dense.
void setupEmbedding(Fusion& fusion, DataType dtype);

// The end of a mixture of experts. Each token adds up the rows that its experts made of it, which
// lie at `places`, each with its router's weight.
void setupMoeCombine(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
