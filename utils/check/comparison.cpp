#include "utils/check/comparison.h"

#include <cmath>

namespace nvfuser_bench {

namespace {

double leastNormal(c10::ScalarType type) { return type == c10::kHalf ? 0x1p-14 : 0x1p-126; }

double rootMeanSquare(const at::Tensor& values) {
  const auto compute = [](const at::Tensor& x) {
    return std::sqrt(x.square().mean().item<double>());
  };
  const double quick = compute(values);
  return std::isfinite(quick) ? quick : compute(values.to(c10::kDouble).nan_to_num(0, 0, 0));
}

at::Tensor largestNearby(const at::Tensor& values, int64_t dimension) {
  constexpr int64_t kReach = 4;
  at::Tensor largest = values.clone();
  for (int64_t shift = 1; shift <= kReach; ++shift) {
    largest.slice(dimension, shift).clamp_min_(values.slice(dimension, 0, -shift));
    largest.slice(dimension, 0, -shift).clamp_min_(values.slice(dimension, shift));
  }
  return largest;
}

}  // namespace

// A 16-bit result is computed in float32 and rounded once, so two units in the last place are
// ample. float32 gets more, because the rounding of long sums and of each operator adds up.
double toleranceOf(c10::ScalarType type) {
  switch (type) {
    case c10::kBFloat16:
      return 0x1p-6;
    case c10::kHalf:
      return 0x1p-9;
    default:
      return 0x1p-15;
  }
}

// 16-bit results are compared in float32, which resolves their errors and is twice as fast as
// float64.
Expectation::Expectation(const at::Tensor& reference, c10::ScalarType type,
                         c10::IntArrayRef sliceDimensions, c10::IntArrayRef positionDimensions)
    : type_(type), values_(reference.to(type == c10::kFloat ? c10::kDouble : c10::kFloat)) {
  const double typical = values_.numel() > 0 ? rootMeanSquare(values_) : 0;
  scales_ = values_.abs().clamp_min_(std::max(typical, leastNormal(type)));
  if (!sliceDimensions.empty()) {
    at::Tensor slices = values_.square().mean(sliceDimensions, true).sqrt_().nan_to_num_(0, 0);
    for (const int64_t dimension : positionDimensions) {
      slices = largestNearby(slices, dimension);
    }
    scales_.clamp_min_(slices);
  }
}

at::Tensor Expectation::widened(const at::Tensor& actual) const {
  // A bool is read as a byte. Otherwise the poison in an unwritten element would pass for true.
  return (type_ == c10::kBool ? actual.view(c10::kByte) : actual)
      .to(values_.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

at::Tensor Expectation::errors(const at::Tensor& actual) const {
  const at::Tensor got = widened(actual);
  // An infinity is right if the reference overflows too when it is rounded to the result's type.
  const at::Tensor same = got.eq(values_.to(type_)).logical_and_(got.isinf());
  same.logical_or_(got.isnan().logical_and_(values_.isnan()));
  return got.sub(values_)
      .div_(scales_)
      .abs_()
      .nan_to_num_(INFINITY, INFINITY)
      .masked_fill_(same, 0);
}

double Expectation::errorOf(const at::Tensor& actual) const {
  if (actual.numel() == 0) {
    return 0;
  }
  const auto quick = widened(actual).sub_(values_).div_(scales_).abs_().amax().item<double>();
  const double error = std::isfinite(quick) ? quick : errors(actual).amax().item<double>();
  // NaN compares as within every tolerance, so a device that computes nothing would pass with it.
  return std::isnan(error) ? INFINITY : error;
}

WrongElement Expectation::worstOf(const at::Tensor& actual) const {
  auto flat = errors(actual).flatten().argmax().item<int64_t>();
  WrongElement wrong{std::vector<int64_t>(actual.dim()),
                     widened(actual).flatten()[flat].item<double>(),
                     values_.flatten()[flat].item<double>()};
  for (int64_t dimension = actual.dim() - 1; dimension >= 0; --dimension) {
    wrong.index[dimension] = flat % actual.size(dimension);
    flat /= actual.size(dimension);
  }
  return wrong;
}

}  // namespace nvfuser_bench
