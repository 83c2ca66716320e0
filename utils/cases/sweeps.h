// Applies --shapes and --axis to a table of shapes.
#pragma once

#include "nvfuser_bench/benchmark.h"
#include "utils/options/options.h"

namespace nvfuser_bench {

// `axes` names each size of a shape. It is empty for a family that has not named them.
std::vector<Shape> chooseShapes(const std::vector<Shape>& table,
                                const std::vector<std::string>& axes, const Options& options);

// Refuses an --axis or a shape that fits nothing selected, since that is probably a mistake. `noun`
// is "family" or "model", and `arities` are the lengths of the selected shapes.
void checkShapeFlagsWereUsed(const Options& options, const std::string& noun,
                             const std::vector<std::string>& axes,
                             const std::vector<size_t>& arities);

}  // namespace nvfuser_bench
