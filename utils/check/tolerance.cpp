#include "utils/check/tolerance.h"

#include <ATen/ops/full.h>

#include <cmath>
#include <iomanip>

#include "base/interrupt.h"
#include "base/text.h"

namespace nvfuser_bench {

namespace {

// An error may be this multiple of the largest movement in any trial.
constexpr double kMovementMultiple = 3;
// This many moved values show the largest movement well enough to give up on an error far past it.
constexpr int64_t kTellingValues = 1 << 16;

// The elements of a row mostly share the cause of their sensitivity. Giving each at least the
// row's root mean square lets one trial stand for many.
at::Tensor pooledOverRows(const at::Tensor& movement) {
  const at::Tensor sizes = movement.to(c10::kDouble).abs().nan_to_num_(0, 0);
  return sizes.dim() == 0 ? sizes : sizes.maximum(sizes.square().mean(-1, true).sqrt_());
}

}  // namespace

// A 16-bit result is computed in float32 and rounded once, so two units in the last place are
// ample, and its bias is below half a unit. float32 gets more, because the rounding of long sums
// and of each operator adds up. An 8-bit result gets one unit, and a bias limit that is far below
// its rounding error, so that a wrong scale shows.
TypeAccuracy accuracyOf(DataType dtype) {
  switch (dtype) {
    case DataType::Float:
    case DataType::Bool:
      return {24, 0x1p-126, 0x1p-15, 0x1p-15};
    case DataType::Half:
      return {11, 0x1p-14, 0x1p-9, 0x1p-11};
    case DataType::BFloat16:
      return {8, 0x1p-126, 0x1p-6, 0x1p-8};
    case DataType::Float8E4M3:
      return {4, 0x1p-6, 0x1p-3, 0x1p-7};
    case DataType::Float8E5M2:
      return {3, 0x1p-14, 0x1p-2, 0x1p-7};
    case DataType::Int32:
    case DataType::Int64:
      return {64, 1, 0, 0};
  }
  throw std::logic_error("internal error: no such data type");
}

DataType coarserOf(DataType a, DataType b) {
  return std::min({DataType::Float, a, b},
                  [](DataType x, DataType y) { return accuracyOf(x).bits < accuracyOf(y).bits; });
}

DataType arithmeticTypeOf(DataType dtype) {
  return dtype == DataType::Half || dtype == DataType::BFloat16 ? dtype : DataType::Float;
}

at::Tensor allowanceFor(const at::Tensor& excess, const Movement& movement, int mostTrials) {
  at::Tensor allowance = excess.new_zeros(excess.sizes(), c10::kDouble);
  const auto worst = excess.max().item<double>();
  for (int trial = 0; trial < mostTrials && std::isfinite(worst) && worst > 0; ++trial) {
    stopIfInterrupted();
    allowance = allowance.maximum(pooledOverRows(movement(trial)).mul(kMovementMultiple));
    const bool isHopeless = trial > 0 && trial * excess.numel() >= kTellingValues &&
                            worst > 2 * allowance.max().item<double>();
    if (isHopeless || excess.le(allowance).all().item<bool>()) {
      break;
    }
  }
  return allowance;
}

bool isWithinAllowance(double excess, const std::function<double(int trial)>& movement,
                       int mostTrials) {
  const auto scalar = [](double value) { return at::full({}, value, c10::kDouble); };
  const Movement moved = [&](int trial) { return scalar(movement(trial)); };
  return excess <= allowanceFor(scalar(excess), moved, mostTrials).item<double>();
}

double biasOf(const at::Tensor& errors, const at::Tensor& reference, double scale) {
  return errors.div(scale).mul_(reference).nan_to_num_(0, 0, 0).mean().item<double>() / scale;
}

std::string describeBias(const std::string& name, double bias) {
  return concat(name, " is ", std::setprecision(2), 100 * std::abs(bias), "% too ",
                bias > 0 ? "large" : "small", " on average");
}

}  // namespace nvfuser_bench
