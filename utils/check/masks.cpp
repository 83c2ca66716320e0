#include "utils/check/masks.h"

#include <cmath>

#include "base/text.h"

namespace nvfuser_bench {

std::string checkKeepRate(const at::Tensor& mask, double keepRate) {
  const auto count = static_cast<double>(mask.numel());
  const auto kept = mask.count_nonzero().item<double>();
  // The margin is six standard deviations, plus 6 for the skew of small counts, plus the effect of
  // rounding the probability to 16 bits.
  const double margin = 6 * std::sqrt(count * keepRate * (1 - keepRate)) + 6 + count * 0x1p-16;
  return std::abs(kept - count * keepRate) <= margin
             ? ""
             : concat("keeps ", kept / count, " of the elements, not ", keepRate);
}

std::string checkRelu(const at::Tensor& mask, const at::Tensor& operand, double tolerance) {
  const at::Tensor wrong = operand.gt(0).ne(mask);
  if (wrong.count_nonzero().item<int64_t>() == 0) {
    return "";
  }
  const at::Tensor finite = operand.nan_to_num(0, 0, 0);
  const auto worst = finite.abs().masked_select(wrong).max().item<double>();
  const double typical = std::sqrt(finite.square().mean().item<double>());
  return worst <= tolerance * typical ? "" : concat("is wrong for an operand of magnitude ", worst);
}

}  // namespace nvfuser_bench
