#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

namespace nvfuser_bench {

// The largest error that is still right: a few rounding steps of `type`.
double toleranceOf(c10::ScalarType type);

struct WrongElement {
  std::vector<int64_t> index;
  double actual;
  double expected;
};

// The float64 values of one result. An element's error is its distance from them over the largest
// of: its own magnitude; their root mean square, since sums cancel; the type's least normal number.
class Expectation {
 public:
  // The root mean square over `sliceDimensions` counts too, where they are given, and so does
  // that of nearby slices along `positionDimensions`.
  Expectation(const at::Tensor& reference, c10::ScalarType type,
              c10::IntArrayRef sliceDimensions = {}, c10::IntArrayRef positionDimensions = {});

  // The largest error. Infinite where only one side is NaN or infinite.
  double errorOf(const at::Tensor& actual) const;

  WrongElement worstOf(const at::Tensor& actual) const;

 private:
  at::Tensor widened(const at::Tensor& actual) const;
  at::Tensor errors(const at::Tensor& actual) const;

  c10::ScalarType type_;
  at::Tensor values_;
  at::Tensor scales_;
};

}  // namespace nvfuser_bench
