// What --shapes and --axis make of a table.
#pragma once

#include "nvfuser_bench/benchmark.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// `axes` may be empty, or else names each argument.
std::vector<Shape> chooseShapes(const std::vector<Shape>& table,
                                const std::vector<std::string>& axes, const Options& options);

// A flag that nothing selected can follow is more likely a slip than a wish. `noun` is what has the
// `axes` and the `arities`.
void checkShapeFlagsWereUsed(const Options& options, const std::string& noun,
                             const std::vector<std::string>& axes,
                             const std::vector<size_t>& arities);

}  // namespace nvfuser_bench
