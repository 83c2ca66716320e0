#include "utils/check/comparison.h"

#include <cmath>
#include <iomanip>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench {

namespace {

constexpr double kLooseMultiple = 4;
constexpr double kLeastLooseTolerance = 0x1p-8;
// Four times the tolerance of an 8-bit type would let a result of zeros pass.
constexpr double kLargestLooseTolerance = 0.25;

// The bias that chance can give a single element, as a multiple of its rounding error.
constexpr double kBiasNoise = 8;

// A row can be far smaller than its tensor, as the last rows of a causal attention's dK are. Its
// errors may then be small for the tensor, but must still be below this share of the row itself.
constexpr double kShareOfRow = 0.25;
constexpr int64_t kShortestRow = 16;

at::Tensor sizesOfRows(const at::Tensor& values) { return values.square().mean(-1).sqrt_(); }

double rootMeanSquare(const at::Tensor& values) {
  return std::sqrt(values.square().mean().item<double>());
}

// Returns the index of the largest value, in the whole result.
std::string indexOfLargest(const at::Tensor& values, const std::vector<int64_t>& origin) {
  auto flat = values.flatten().argmax().item<int64_t>();
  std::vector<int64_t> index = origin;
  index.resize(values.dim());
  for (int64_t dimension = values.dim() - 1; dimension >= 0; --dimension) {
    index[dimension] += flat % values.size(dimension);
    flat /= values.size(dimension);
  }
  return join(index, ", ");
}

// NaN compares as within every tolerance, so a device that computes nothing would pass with it.
double largestOf(const at::Tensor& values) {
  const auto largest = values.amax().item<double>();
  return std::isnan(largest) ? INFINITY : largest;
}

// Narrow results are compared in float32, which resolves their errors and is twice as fast as
// float64.
c10::ScalarType comparedTypeOf(DataType dtype) {
  if (compiler::isInteger(dtype)) {
    return c10::kLong;
  }
  return compiler::info(dtype).bytes < 4 ? c10::kFloat : c10::kDouble;
}

}  // namespace

Expectation::Expectation(const at::Tensor& reference, DataType dtype, std::optional<double> typical)
    : dtype_(dtype), type_(accuracyOf(dtype)), values_(reference.to(comparedTypeOf(dtype))) {
  if (compiler::isInteger(dtype)) {
    return;
  }
  if (values_.numel() > 0) {
    if (values_.dim() > 1 && values_.size(-1) >= kShortestRow) {
      rowSizes_ = sizesOfRows(values_);
    }
    typical_ = typical ? *typical : rootMeanSquare(rowSizes_.defined() ? rowSizes_ : values_);
    if (!std::isfinite(typical_)) {
      typical_ = rootMeanSquare(values_.to(c10::kDouble).nan_to_num(0, 0, 0));
    }
  }
  typical_ = std::max(typical_, type_.leastNormal);
  scales_ = values_.abs().clamp_min_(typical_);
}

double Expectation::toleranceIn(const Judging& judging) const {
  return judging.isLoose ? std::clamp(kLooseMultiple * type_.tolerance, kLeastLooseTolerance,
                                      kLargestLooseTolerance)
                         : type_.tolerance;
}

at::Tensor Expectation::widened(const at::Tensor& actual) const {
  // A bool is read as a byte. Otherwise the poison in an unwritten element would pass for true.
  return (actual.scalar_type() == c10::kBool ? actual.view(c10::kByte) : actual)
      .to(values_.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

at::Tensor Expectation::roundedValues() const {
  return values_.to(compiler::scalarType(dtype_)).to(values_.scalar_type());
}

// Gives 0 where both sides have the same special value, and infinity where only one has.
at::Tensor Expectation::differences(const at::Tensor& actual) const {
  const at::Tensor got = widened(actual);
  if (at::Tensor quick = got.sub(values_); std::isfinite(quick.sum().item<double>())) {
    return quick;
  }
  // An overflow is right if the reference overflows too when it is rounded to the result's type.
  const at::Tensor rounded = roundedValues();
  const at::Tensor same = got.eq(rounded).logical_and_(got.isinf());
  same.logical_or_(got.isnan().logical_and_(rounded.isnan()));
  return got.sub(values_).nan_to_num_(INFINITY, INFINITY, INFINITY).masked_fill_(same, 0);
}

double Expectation::errorOf(const at::Tensor& actual) const {
  if (actual.numel() == 0) {
    return 0;
  }
  if (compiler::isInteger(dtype_)) {
    return largestOf(widened(actual).sub_(values_).to(c10::kDouble).abs_());
  }
  const double quick = largestOf(widened(actual).sub_(values_).div_(scales_).abs_());
  return std::isfinite(quick)
             ? quick
             : largestOf(
                   differences(actual).abs_().to(c10::kDouble).div_(scales_.nan_to_num(1, 1)));
}

Verdict Expectation::judgeElements(const at::Tensor& actual, const Judging& judging) const {
  const double tolerance = toleranceIn(judging);
  const at::Tensor distances = differences(actual).abs_();
  const at::Tensor plain = scales_.nan_to_num(1, 1).to(c10::kDouble).mul_(tolerance);
  const at::Tensor allowed =
      allowanceFor(distances.sub(plain), judging.movement, judging.mostTrials).add_(plain);
  const at::Tensor errors = distances.div(allowed).mul_(tolerance);
  const double error = largestOf(errors);
  if (error <= tolerance) {
    return {error};
  }
  const auto worst = errors.flatten().argmax().item<int64_t>();
  return {error, concat(judging.name, '[', indexOfLargest(errors, judging.origin), "] is ",
                        widened(actual).flatten()[worst].item<double>(), " but should be ",
                        values_.flatten()[worst].item<double>(), std::setprecision(2), " (error ",
                        error, ", tolerance ", tolerance, ")")};
}

std::string Expectation::judgeBias(const at::Tensor& actual, const Judging& judging) const {
  const double bias = biasOf(differences(actual), values_, typical_);
  const auto moved = [&](int trial) { return biasOf(judging.movement(trial), values_, typical_); };
  // Rounding does not average out of a few elements.
  const double rounding = std::max(type_.biasTolerance, std::exp2(-type_.bits));
  const double limit = std::min(
      type_.biasTolerance + kBiasNoise * rounding / std::sqrt(values_.numel()), type_.tolerance);
  double excess = std::abs(bias) - limit;
  // Nor does it where most values are alike. In an 8-bit type that alone can pass the limit.
  if (excess > 0 && rounding > type_.biasTolerance) {
    excess = std::abs(bias - biasOf(roundedValues().sub(values_), values_, typical_)) - limit;
  }
  return isWithinAllowance(excess, moved, judging.mostTrials) ? ""
                                                              : describeBias(judging.name, bias);
}

std::string Expectation::judgeSmallRows(const at::Tensor& actual, const Judging& judging) const {
  // A row that cancels to nothing still has the errors of float32 arithmetic.
  const double least = std::max(accuracyOf(DataType::Float).tolerance * typical_,
                                type_.tolerance * type_.leastNormal);
  const at::Tensor excess =
      sizesOfRows(differences(actual)).sub_(rowSizes_.nan_to_num(0), kShareOfRow).sub_(least);
  const Movement moved = [&](int trial) {
    return sizesOfRows(judging.movement(trial)).unsqueeze(-1);
  };
  const at::Tensor left =
      excess.sub(allowanceFor(excess.unsqueeze(-1), moved, judging.mostTrials).squeeze(-1));
  return largestOf(left) <= 0
             ? ""
             : concat(judging.name, '[', indexOfLargest(left, judging.origin),
                      ", :] is off by more than ", kShareOfRow, " of its own size");
}

Verdict Expectation::judgeIntegers(const at::Tensor& actual, const Judging& judging) const {
  const double error = errorOf(actual);
  if (error == 0) {
    return {};
  }
  const at::Tensor got = widened(actual);
  const at::Tensor isWrong = got.ne(values_).to(c10::kInt);
  const auto first = isWrong.flatten().argmax().item<int64_t>();
  return {error, concat(judging.name, '[', indexOfLargest(isWrong, judging.origin), "] is ",
                        got.flatten()[first].item<int64_t>(), " but should be ",
                        values_.flatten()[first].item<int64_t>())};
}

Verdict Expectation::judge(const at::Tensor& actual, const Judging& judging) const {
  if (compiler::isInteger(dtype_)) {
    return judgeIntegers(actual, judging);
  }
  const double error = errorOf(actual);
  Verdict verdict = error <= toleranceIn(judging) ? Verdict{error} : judgeElements(actual, judging);
  // The largest error bounds the other two figures, so a right result seldom needs them computed.
  if (verdict.isAccurate() && !judging.isLoose && error > type_.biasTolerance) {
    verdict.mismatch = judgeBias(actual, judging);
  }
  if (verdict.isAccurate() && !judging.isLoose && rowSizes_.defined() &&
      error * typical_ > kShareOfRow * rowSizes_.amin().item<double>()) {
    verdict.mismatch = judgeSmallRows(actual, judging);
  }
  return verdict;
}

std::string Expectation::judgeSigns(const at::Tensor& mask, const Judging& judging) const {
  const at::Tensor wrong = values_.gt(0).ne(mask);
  if (wrong.count_nonzero().item<int64_t>() == 0) {
    return "";
  }
  const at::Tensor sizes = values_.nan_to_num(0, 0, 0).abs_().mul_(wrong);
  const at::Tensor excess = sizes.sub(toleranceIn(judging) * typical_);
  if (largestOf(excess) <= 0 ||
      largestOf(excess.sub(allowanceFor(excess, judging.movement, judging.mostTrials))) <= 0) {
    return "";
  }
  return concat(judging.name, " is wrong for an operand of magnitude ", largestOf(sizes));
}

}  // namespace nvfuser_bench
