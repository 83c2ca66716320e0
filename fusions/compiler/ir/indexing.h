// Gathers and scatters without the check of their indices, which a backward pass need not repeat.
#pragma once

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::compiler {

// An index that is out of range gives 0.
Value addGather(const Value& table, const std::string& axis, const Value& indices);

// The gradient of addGather()'s table, given that of its result.
Value gradientOfTable(const Value& table, const std::string& axis, const Value& indices,
                      const Value& dy);

}  // namespace nvfuser_bench::compiler
