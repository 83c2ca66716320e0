#include "utils/check/rounding_noise.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include <cfloat>
#include <cmath>
#include <random>

#include "base/algorithms.h"
#include "utils/check/tolerance.h"

namespace nvfuser_bench {

namespace {

// LibTorch keeps this key free for code that intercepts every operator. It comes before autograd.
constexpr c10::DispatchKey kNoiseKey = c10::DispatchKey::TESTING_ONLY_GenericMode;

// float32 values move by up to four times their rounding error, since a kernel's exponentials and
// square roots are not correctly rounded.
constexpr int kFloatNoiseBits = 22;
// The error of a long float32 sum, as a share of a typical such sum.
constexpr double kLeastReluShift = 0x1p-20;
// The noise repeats with this prime period, which is much faster than drawing all of it.
constexpr int64_t kNoisePeriod = 16'381;

// Whether the operator adds up many terms of its first operand. Its error then follows the size of
// the terms, which its result does not show if they cancel.
bool accumulates(std::string_view name) {
  static constexpr std::array kWords{"sum", "mean", "var", "std", "norm",
                                     "mm",  "mv",   "dot", "conv"};
  return anyOf(kWords, [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

// Rounds float32 values to a significand of `bits`. Unlike a cast to fp16, this cannot overflow.
void keepBits(const at::Tensor& values, int bits) {
  if (const int dropped = FLT_MANT_DIG - bits; dropped > 0) {
    values.view(c10::kInt).add_(1 << (dropped - 1)).bitwise_and_(-(1 << dropped));
  }
}

bool isWide(const c10::IValue& value) {
  if (!value.isTensor() || !value.toTensor().defined()) {
    return false;
  }
  const at::Tensor& tensor = value.toTensor();
  return (tensor.scalar_type() == c10::kDouble || tensor.scalar_type() == c10::kFloat) &&
         tensor.numel() > 0 && tensor.layout() == c10::kStrided;
}

class RoundingNoise {
 public:
  RoundingNoise(DataType dtype, int trial)
      : type_(accuracyOf(dtype)),
        step_(std::exp2(-std::min(type_.bits, kFloatNoiseBits))),
        reluShift_((trial % 2 == 0 ? 1 : -1) * std::max(step_, kLeastReluShift)),
        random_(trial),
        period_(at::empty({kNoisePeriod}).uniform_(-1, 1, at::detail::createCPUGenerator(trial))) {}

  void call(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack& stack) {
    const c10::FunctionSchema& schema = op.schema();
    const std::span arguments = std::span(stack).last(schema.arguments().size());
    if (!schema.is_mutable() && !arguments.empty() && isWide(arguments[0])) {
      arguments[0] = movedOperand(schema.name(), arguments[0].toTensor());
    }
    const c10::IValue first = arguments.empty() ? c10::IValue() : arguments[0];
    op.redispatchBoxed(keys, &stack);
    for (const c10::IValue& result : std::span(stack).last(schema.returns().size())) {
      if (isWide(result) && (schema.is_mutable() || !isWide(first) ||
                             !result.toTensor().is_alias_of(first.toTensor()))) {
        // Autograd does not see this change, and so the values that it has saved move too.
        round(result.toTensor().variable_data());
      }
    }
  }

 private:
  // Returns numbers from -1 to 1, in the shape of `like`.
  at::Tensor drawLike(const at::Tensor& like) {
    const int64_t count = like.numel();
    if (!pool_.defined() || pool_.numel() < count + kNoisePeriod ||
        pool_.device() != like.device()) {
      pool_ = period_.to(like.device()).repeat({ceilDiv(count, kNoisePeriod) + 1});
    }
    const auto start = static_cast<int64_t>(random_() % kNoisePeriod);
    return like.is_non_overlapping_and_dense()
               ? pool_.as_strided(like.sizes(), like.strides(), start)
               : pool_.narrow(0, start, count).view(like.sizes());
  }

  at::Tensor movedOperand(const std::string& name, const at::Tensor& operand) {
    if (name == "aten::relu") {
      // Any operand near zero may land on its other side. That is too rare to leave to chance, so
      // even trials push each one way, and odd trials the other.
      const at::Tensor signs =
          at::empty(operand.sizes()).uniform_(-1, 1, at::detail::createCPUGenerator(0)).sign_();
      return operand.addcmul(signs.to(operand.device()), operand.detach().square().mean().sqrt(),
                             reluShift_);
    }
    return accumulates(name)
               ? operand.addcmul(operand.detach(), drawLike(operand), std::exp2(-kFloatNoiseBits))
               : operand;
  }

  // Moved values are left with the type's bits, so an operator that only copies or selects them,
  // such as a maximum, does not move them again.
  void round(const at::Tensor& values) {
    const bool isDouble = values.scalar_type() == c10::kDouble;
    const int bits = isDouble ? type_.bits : std::min(type_.bits, kFloatNoiseBits);
    const at::Tensor moved = values.to(c10::kFloat, /*non_blocking=*/false, /*copy=*/true);
    keepBits(moved, bits);
    const at::Tensor sizes = moved.abs().clamp_(type_.leastNormal, FLT_MAX).mul_(moved.ne(values));
    moved.copy_(values).addcmul_(sizes, drawLike(moved), step_);
    keepBits(moved, bits);
    values.copy_(moved);
  }

  TypeAccuracy type_;
  double step_;
  double reluShift_;
  std::mt19937 random_;
  at::Tensor period_;
  at::Tensor pool_;
};

// Not thread-local, because autograd runs a GPU's backward pass on a thread of its own.
RoundingNoise* activeNoise = nullptr;

void intercept(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  const c10::DispatchKeySet later =
      keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kNoiseKey);
  // An operator that is made of others gets its noise from those.
  if (op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd)) {
    return op.redispatchBoxed(later, stack);
  }
  const c10::impl::ExcludeDispatchKeyGuard withoutNoise(kNoiseKey);
  activeNoise->call(op, later, *stack);
}

}  // namespace

void runWithRoundingNoise(DataType dtype, int trial, const std::function<void()>& work) {
  [[maybe_unused]] static const auto* const kRegistration = [] {
    auto* library = new torch::Library(torch::Library::IMPL, "_", kNoiseKey, __FILE__, __LINE__);
    library->fallback(torch::CppFunction::makeFromBoxedFunction<&intercept>());
    return library;
  }();
  RoundingNoise noise(dtype, trial);
  activeNoise = &noise;
  const auto restore = c10::make_scope_exit([] { activeNoise = nullptr; });
  const c10::impl::IncludeDispatchKeyGuard withNoise(kNoiseKey);
  work();
}

}  // namespace nvfuser_bench
