#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

namespace nvfuser_bench {

// Returns the largest relative error that a right result of this type may have.
double toleranceOf(c10::ScalarType type);

struct WrongElement {
  std::vector<int64_t> index;
  double actual;
  double expected;
};

// The reference values of one result. An element's error is its distance from the reference,
// divided by the largest of three scales: the reference element's magnitude, the root mean square
// of the reference (because sums cancel), and the type's least normal number.
class Expectation {
 public:
  // If `sliceDimensions` are given, the root mean square over them is a further scale. So is that
  // of the neighbouring slices along `positionDimensions`.
  Expectation(const at::Tensor& reference, c10::ScalarType type,
              c10::IntArrayRef sliceDimensions = {}, c10::IntArrayRef positionDimensions = {});

  // Returns the largest error, which is infinite if only one side is NaN or infinite.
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
