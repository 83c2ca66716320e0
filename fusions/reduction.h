#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {
inline namespace built_in {

// The sums of a matrix's rows, and of its columns.
void setupReductionInner(Fusion& fusion, DataType dtype);
void setupReductionOuter(Fusion& fusion, DataType dtype);

}  // namespace built_in
}  // namespace nvfuser_bench
