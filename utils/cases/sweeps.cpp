#include "utils/cases/sweeps.h"

#include <set>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench {

namespace {

constexpr size_t kMaxShapesPerSweep = 10'000;

std::vector<Shape> sweep(const std::vector<Shape>& shapes, size_t position, const Shape& sizes) {
  std::vector<Shape> swept;
  std::set<Shape> seen;
  for (Shape shape : shapes) {
    for (const int64_t size : sizes) {
      shape[position] = size;
      if (seen.insert(shape).second) {
        swept.push_back(shape);
      }
    }
    if (swept.size() > kMaxShapesPerSweep) {
      refuse("--axis: a sweep is limited to ", kMaxShapesPerSweep, " shapes for each family");
    }
  }
  return swept;
}

}  // namespace

std::vector<Shape> chooseShapes(const std::vector<Shape>& table,
                                const std::vector<std::string>& axes, const Options& options) {
  const size_t arity = table.empty() ? axes.size() : table[0].size();
  std::vector<Shape> shapes = options.shapes.empty() ? table : options.shapes;
  std::erase_if(shapes, [&](const Shape& shape) { return shape.size() != arity; });
  for (const auto& [axis, sizes] : options.axes) {
    if (contains(axes, axis)) {
      shapes = sweep(shapes, indexOf(axes, axis), sizes);
    }
  }
  return shapes;
}

void checkShapeFlagsWereUsed(const Options& options, const std::string& noun,
                             const std::vector<std::string>& axes,
                             const std::vector<size_t>& arities) {
  for (const auto& [axis, sizes] : options.axes) {
    if (!contains(axes, axis)) {
      refuse("--axis: no selected ", noun, " has '", axis, "'; they have ", join(axes, ", "));
    }
  }
  for (const Shape& shape : options.shapes) {
    if (!contains(arities, shape.size())) {
      refuse("--shapes: no selected ", noun, " takes ", shape.size(), " arguments like ",
             join(shape, "x"));
    }
  }
}

}  // namespace nvfuser_bench
