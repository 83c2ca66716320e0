#pragma once

#include <ATen/core/Tensor.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench::capture {

// How one of ATen's tensors appears in a fusion: broken into factors, without sizes of 1, and with
// its axes in the order of memory. Going there is always a view.
class Arrangement {
 public:
  // `dims` has the axes of each of ATen's dimensions, `axes` is the fusion's order, and `sizes` are
  // in that order.
  Arrangement(const std::vector<Axes>& dims, Axes axes, Shape sizes);

  const Axes& axes() const { return axes_; }
  const Shape& sizes() const { return sizes_; }
  // The strides in the fusion, of a tensor that has these in ATen.
  Shape stridesFor(const Shape& strides) const;

  // Both take a slice of the tensor too. The first then needs its sizes in the fusion.
  at::Tensor toFusion(const at::Tensor& tensor, const Shape& sizes) const;
  at::Tensor toFusion(const at::Tensor& tensor) const { return toFusion(tensor, sizes_); }
  at::Tensor toAten(const at::Tensor& tensor) const;

  Shape sizesInAten(c10::IntArrayRef sizes) const;

 private:
  Axes axes_;
  Shape sizes_;
  std::vector<Shape> dims_;  // For each of ATen's dimensions, the positions of its axes.
  Shape toAten_;             // The same positions in one list, which is a permutation.
  Shape toFusion_;
  bool isPermuted_;
};

}  // namespace nvfuser_bench::capture
