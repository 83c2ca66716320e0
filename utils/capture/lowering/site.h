// What a rule sees of the call that it lowers, and of the region around it.
#pragma once

#include "utils/capture/file/captured_model.h"
#include "utils/capture/lowering/terms.h"

namespace nvfuser_bench::capture {

struct LoweringSettings {
  // Equal pieces of a split as a factor of the dimension, and not as slices of it. Then a piece can
  // be reshaped, but not joined to others again.
  bool splitsIntoFactors = false;
  bool dropsInAttention = true;
};

// A mask of a dropout or a ReLU: the dimensions that ATen's has, and the axes of the fusion's.
struct MaskTerm {
  Dims dims;
  Axes axes;
};

// A loss that is a mean over the labels that are not ignored.
struct MeanLoss {
  TensorId loss;
  SharedExpression labels;
  Dims rows;
  int64_t ignored;
};

struct RegionTerms : Terms {
  const CapturedModel& model;
  LoweringSettings settings;
  std::map<TensorId, Term> terms{};
  std::vector<MaskTerm> masks{};
  std::optional<MeanLoss> meanLoss{};
  // The reference cannot take a slice along these, since an argument holds their size.
  Dims wholeDims{};
  std::vector<Axes> outputOrders{};  // Set before any Value is made.

  // Orders the axes of a product as an output wants them, so that it need not be copied there.
  Axes orderFor(const Axes& axes) const;
};

struct Site {
  RegionTerms& region;
  const Call& call;

  // These take an argument's name, and refuse one that is missing or of another kind.
  bool has(const char* argument) const;
  Term tensor(const char* argument) const;
  std::vector<Term> tensors(const char* argument) const;
  Term tensorOrNumber(const char* argument) const;
  double number(const char* argument) const;
  double numberOr(const char* argument, double otherwise) const;
  int64_t integer(const char* argument) const;
  Shape integers(const char* argument) const;
  bool flag(const char* argument) const;
  std::string textOr(const char* argument, const std::string& otherwise) const;
  // A dimension's position from the front, in a tensor of that rank.
  int position(const char* argument, int rank) const;

  Term first() const;
  const CapturedTensor& result(size_t index = 0) const;
  DataType resultType() const;
};

int positionIn(int64_t dimension, int rank);

// Refuses a call that no rule can lower, with what it has or does as `obstacle`.
void require(bool holds, const char* obstacle);

}  // namespace nvfuser_bench::capture
