#include "base/text.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {

ShapeTable* ShapeTable::Arg(int64_t argument) { return Args({argument}); }

ShapeTable* ShapeTable::Args(const Shape& shape) {
  shapes_.push_back(shape);
  return this;
}

// The first argument changes fastest, as in Google Benchmark.
ShapeTable* ShapeTable::ArgsProduct(const std::vector<std::vector<int64_t>>& choices) {
  std::vector<Shape> product{{}};
  for (const std::vector<int64_t>& values : choices) {
    std::vector<Shape> longer;
    for (const int64_t value : values) {
      for (Shape shape : product) {
        shape.push_back(value);
        longer.push_back(std::move(shape));
      }
    }
    product = std::move(longer);
  }
  shapes_.insert(shapes_.end(), product.begin(), product.end());
  return this;
}

ShapeTable* ShapeTable::Range(int64_t low, int64_t high) { return Ranges({{low, high}}); }

ShapeTable* ShapeTable::Ranges(const std::vector<std::pair<int64_t, int64_t>>& ranges) {
  std::vector<std::vector<int64_t>> choices;
  for (const auto& [low, high] : ranges) {
    if (low > high || multiplier_ < 2) {
      fault_ = concat("no range runs from ", low, " to ", high, " by factors of ", multiplier_);
      return this;
    }
    choices.push_back(benchmark::CreateRange(low, high, multiplier_));
  }
  return ArgsProduct(choices);
}

ShapeTable* ShapeTable::RangeMultiplier(int multiplier) {
  multiplier_ = multiplier;
  return this;
}

ShapeTable* ShapeTable::Apply(const std::function<void(ShapeTable*)>& addShapes) {
  addShapes(this);
  return this;
}

ShapeTable* ShapeTable::Unit(benchmark::TimeUnit unit) {
  unit_ = unit;
  return this;
}

}  // namespace nvfuser_bench
