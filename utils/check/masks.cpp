#include "utils/check/masks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench {

namespace {

// An outcome fails if its chance is below e to the minus this, divided by the number of tries.
constexpr double kMostSurprise = 24;
// Kernels round the probability to 16 bits.
constexpr double kRateSlack = 0x1p-15;

// These bound the time that a large mask takes.
constexpr int64_t kElementsForAxes = 1 << 20;
constexpr int64_t kElementsForPeriod = 1 << 24;
constexpr size_t kElementsKept = 1 << 10;

// Chernoff's bound, which holds for small counts too.
bool isPlausible(double hits, double count, double rate, double tries = 1) {
  const double share = hits / count;
  const double nearest = std::clamp(share, rate - kRateSlack, rate + kRateSlack);
  const auto term = [](double p, double q) { return p > 0 ? p * std::log(p / q) : 0; };
  return count * (term(share, nearest) + term(1 - share, 1 - nearest)) <=
         kMostSurprise + std::log(tries);
}

double chanceToAgree(double keepRate) { return 1 - 2 * keepRate * (1 - keepRate); }

// Returns the far corner of the mask, where a kernel's ragged tiles are.
at::Tensor cornerOf(at::Tensor mask) {
  while (mask.numel() > kElementsForAxes) {
    const std::vector<int64_t> sizes = mask.sizes().vec();
    const int longest = indexOf(sizes, std::ranges::max(sizes));
    mask = mask.slice(longest, mask.size(longest) / 2);
  }
  return mask.cpu();
}

std::string checkAxis(const at::Tensor& mask, int64_t dimension, const std::string& axis,
                      double keepRate) {
  const int64_t size = mask.size(dimension);
  const at::Tensor slices = mask.movedim(dimension, 0).reshape({size, -1});
  const at::Tensor kept = slices.sum(1, false, c10::kFloat);
  const auto count = static_cast<double>(slices.size(1));
  for (const double extreme : {kept.min().item<double>(), kept.max().item<double>()}) {
    if (!isPlausible(extreme, count, keepRate, static_cast<double>(size))) {
      return concat("keeps ", extreme / count, " of the elements at one index of '", axis,
                    "', not ", keepRate);
    }
  }
  const at::Tensor agree = slices.slice(0, 0, size - 1, 2).eq(slices.slice(0, 1, size, 2));
  if (size > 1 && !isPlausible(agree.count_nonzero().item<double>(),
                               static_cast<double>(agree.numel()), chanceToAgree(keepRate))) {
    return concat("is not independent between neighbours along '", axis, "'");
  }
  return "";
}

// Searches for a second copy of the mask's start, taking enough of it that chance would make none.
std::string checkPeriod(std::string_view mask, double keepRate) {
  size_t length = 0;
  for (double surprise = 0; surprise < kMostSurprise + std::log(mask.size()); ++length) {
    if (2 * length >= mask.size()) {
      return "";
    }
    surprise -= std::log(mask[length] != 0 ? keepRate : 1 - keepRate);
  }
  const auto* again = static_cast<const char*>(
      memmem(mask.data() + length, mask.size() - length, mask.data(), length));
  return again == nullptr ? "" : concat("repeats after ", again - mask.data(), " elements");
}

// Only a copy counts, since the earlier mask may have another keep rate.
bool isCopy(std::string_view mask, std::string_view earlier, double keepRate) {
  const size_t length = std::min(mask.size(), earlier.size());
  const auto kept = static_cast<double>(std::count(mask.begin(), mask.begin() + length, 1));
  const double dropped = static_cast<double>(length) - kept;
  return mask.substr(0, length) == earlier.substr(0, length) &&
         -kept * std::log(keepRate) - dropped * std::log(1 - keepRate) > kMostSurprise;
}

}  // namespace

std::string checkDropoutMask(const at::Tensor& mask, const Axes& axes, double keepRate,
                             std::vector<std::string>& earlier) {
  if (mask.numel() == 0) {
    return "";
  }
  const auto count = static_cast<double>(mask.numel());
  if (const auto kept = mask.count_nonzero().item<double>(); !isPlausible(kept, count, keepRate)) {
    return concat("keeps ", kept / count, " of the elements, not ", keepRate);
  }
  if (keepRate == 0 || keepRate == 1) {
    return "";
  }
  const at::Tensor corner = cornerOf(mask);
  for (int64_t dimension = 0; dimension < mask.dim(); ++dimension) {
    if (auto fault = checkAxis(corner, dimension, axes[dimension], keepRate); !fault.empty()) {
      return fault;
    }
  }
  const at::Tensor start = mask.flatten().slice(0, 0, kElementsForPeriod).cpu().contiguous();
  const std::string_view bytes(static_cast<const char*>(start.const_data_ptr()), start.numel());
  for (const std::string& other : earlier) {
    if (isCopy(bytes, other, keepRate)) {
      return "is the same as an earlier mask, but each dropout of each call must draw a new one";
    }
  }
  earlier.emplace_back(bytes.substr(0, kElementsKept));
  return checkPeriod(bytes, keepRate);
}

}  // namespace nvfuser_bench
