#pragma once

#include "utils/check/tolerance.h"
#include "utils/check/verdict.h"

namespace nvfuser_bench {

// How one result, or one chunk of it, is judged.
struct Judging {
  std::string name;
  Movement movement;
  int mostTrials = 0;
  // For inputs that are meant to be hard: a wider tolerance, and no test of bias or small rows.
  bool isLoose = false;
  std::vector<int64_t> origin{};  // The chunk's first index in the whole result, for messages.
};

// The reference values of one result. An element's error is its distance from the reference,
// divided by the largest of three scales: the reference element's magnitude, the root mean square
// of the reference (because sums cancel), and the type's least normal number. An integer must be
// exact, and its error is the plain distance.
class Expectation {
 public:
  // `typical` replaces the root mean square, where `reference` is too small a part to show it.
  Expectation(const at::Tensor& reference, DataType dtype, std::optional<double> typical = {});

  double typical() const { return typical_; }

  // Returns the largest error, which is infinite if only one side is NaN or infinite.
  double errorOf(const at::Tensor& actual) const;

  // Tests each element, the bias, and the rows that are too small for the first test to see.
  Verdict judge(const at::Tensor& actual, const Judging& judging) const;

  // A ReLU's mask may disagree with the sign of the reference, which is its operand, only where
  // that is as near to zero as an error may be large. Returns what is wrong, or an empty string.
  std::string judgeSigns(const at::Tensor& mask, const Judging& judging) const;

 private:
  double toleranceIn(const Judging& judging) const;
  at::Tensor widened(const at::Tensor& actual) const;
  at::Tensor roundedValues() const;
  at::Tensor differences(const at::Tensor& actual) const;
  Verdict judgeIntegers(const at::Tensor& actual, const Judging& judging) const;
  Verdict judgeElements(const at::Tensor& actual, const Judging& judging) const;
  std::string judgeBias(const at::Tensor& actual, const Judging& judging) const;
  std::string judgeSmallRows(const at::Tensor& actual, const Judging& judging) const;

  DataType dtype_;
  TypeAccuracy type_;
  at::Tensor values_;
  at::Tensor rowSizes_;  // The root mean square of each row, if rows are long enough to have one.
  double typical_ = 0;
  at::Tensor scales_;
};

}  // namespace nvfuser_bench
