// How far a right result may be from the reference. Operators and models share these rules.
#pragma once

#include <ATen/core/Tensor.h>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

struct TypeAccuracy {
  int bits;  // of the significand
  double leastNormal;
  double tolerance;      // The relative error that needs no explanation.
  double biasTolerance;  // The same for the slope of the errors against the reference.
};

TypeAccuracy accuracyOf(DataType dtype);

// Returns the floating-point type with fewer bits. Any other type counts as float32.
DataType coarserOf(DataType a, DataType b);

// Returns the type in which a kernel may compute with values of `dtype`: a 16-bit type itself, and
// else float32. The 8-bit types are only for storage.
DataType arithmeticTypeOf(DataType dtype);

// Gives, for a trial number, how far a run of the reference with rounding noise moved some values.
using Movement = std::function<at::Tensor(int trial)>;

// `excess` is how far each value's error is past the plain tolerance. Returns the further error
// that the case's own sensitivity allows each. It runs trials only until that covers `excess`.
at::Tensor allowanceFor(const at::Tensor& excess, const Movement& movement, int mostTrials);

// Returns whether that allowance covers the excess of a single figure, such as a norm.
bool isWithinAllowance(double excess, const std::function<double(int trial)>& movement,
                       int mostTrials);

// Returns how much of `reference` is in `errors`, by least squares: 0.02 for a result that is 2%
// too large. Rounding errors average out of this, and a fault does not. `scale` is the root mean
// square of the reference, or more where that is too small to measure against.
double biasOf(const at::Tensor& errors, const at::Tensor& reference, double scale);

std::string describeBias(const std::string& name, double bias);

}  // namespace nvfuser_bench
