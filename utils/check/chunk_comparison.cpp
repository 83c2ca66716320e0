#include "utils/check/chunk_comparison.h"

#include <cmath>

#include "base/interrupt.h"
#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench {

namespace {

// Small chunks get many trials, since those are cheap and each shows little. Large ones get few.
int mostTrialsFor(const Chunking& chunking) {
  return static_cast<int>(
      std::clamp<int64_t>((1 << 22) / std::max<int64_t>(chunking.elements, 1), 4, 32));
}

}  // namespace

void refuseForm(const TensorForm& form, c10::IntArrayRef sizes, const std::string& other,
                const at::Tensor& got, bool comparesType) {
  std::vector<std::string> axes;
  axes.reserve(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    axes.push_back(concat(form.axes[i], '=', sizes[i]));
  }
  const auto typeOf = [&](c10::ScalarType type) { return comparesType ? concat(type, ' ') : ""; };
  refuse("the setup function makes '", form.name, "' ", typeOf(compiler::scalarType(form.dtype)),
         '[', join(axes, ", "), "], but ", other, " returned ", typeOf(got.scalar_type()),
         got.sizes(), ". If that is right, ",
         got.sizes() == sizes ? "the setup function lacks a cast"
                              : "check the spelling and order of the setup function's axes");
}

// A gradient or a mean that lacks the chunks' axis is the sum of what each chunk gives.
bool ChunkComparison::isSummed(size_t index) const {
  const bool cutsMean = operation.mean && chunking.cuts({operation.mean->axis});
  return (operation.derivative || cutsMean) && chunking.width < chunking.extent &&
         !chunking.cuts(forms[index].axes);
}

void ChunkComparison::checkSizes(size_t index, const at::Tensor& expected, const Part& part) const {
  const at::Tensor like = part.of(results[0][index], forms[index].axes);
  if (expected.sizes() != like.sizes()) {
    refuseForm(forms[index], like.sizes(), "the reference", expected, /*comparesType=*/false);
  }
}

Judging ChunkComparison::judgingOf(const TensorForm& form, size_t index, const Part& part) {
  const int trials = mostTrialsFor(chunking);
  const std::vector<DataType> types = reference.trialTypes();
  const Movement movement = [=, this](int trial) {
    return reference.movementIn(part, index, types[trial / trials], trial % trials);
  };
  return {form.name, movement, trials * static_cast<int>(types.size()), isLoose,
          part.originIn(form.axes)};
}

void ChunkComparison::compare(size_t index, const Expectation& expectation, const Part& part,
                              const Judging& judging) {
  for (size_t i = 0; i < results.size(); ++i) {
    const at::Tensor actual = part.of(results[i][index], forms[index].axes);
    // After a failure, only the size of the largest error is still of interest.
    const Verdict verdict = verdicts[i].isAccurate() ? expectation.judge(actual, judging)
                                                     : Verdict{expectation.errorOf(actual)};
    verdicts[i].maxError = std::max(verdicts[i].maxError, verdict.maxError);
    verdicts[i].failIfFirst(verdict.mismatch);
  }
}

void ChunkComparison::compareWhole(size_t index, const at::Tensor& expected) {
  const TensorForm& form = forms[index];
  const Part all{chunking.axes, parts[0].start,
                 parts.back().start + parts.back().length - parts[0].start};
  const Expectation expectation(all.of(expected, form.axes), form.dtype);
  if (isSummed(index)) {
    // The chunks' errors are independent, so one chunk's movement predicts that of their sum.
    Judging judging = judgingOf(form, index, all);
    judging.movement = [&, inFirst = judgingOf(form, index, parts[0]).movement](int trial) {
      return inFirst(trial).mul(std::sqrt(parts.size()));
    };
    return compare(index, expectation, all, judging);
  }
  const auto passesPlainly = [&](const Tensors& each) {
    return expectation.errorOf(all.of(each[index], form.axes)) <=
           accuracyOf(form.dtype).biasTolerance;
  };
  if (allOf(results, passesPlainly) && results[0][index].dim() < 2) {
    return compare(index, expectation, all, judgingOf(form, index, all));
  }
  // Only the chunks that need trials then pay for them.
  for (const Part& part : parts) {
    compare(index, {part.of(expected, form.axes), form.dtype, expectation.typical()}, part,
            judgingOf(form, index, part));
  }
}

void ChunkComparison::checkRelus(const Part& part) {
  const std::vector<TensorForm> masks = operation.masks();
  size_t operand = forms.size();
  for (size_t i = 0; i < masks.size() && verdicts[0].isAccurate(); ++i) {
    if (!operation.fusion.masks[i].keepRate) {
      const Expectation expectation(reference.expectedIn(part)[operand],
                                    arithmeticTypeOf(forms[0].dtype));
      verdicts[0].failIfFirst(
          expectation.judgeSigns(part.of(results[0][forms.size() + i], masks[i].axes),
                                 judgingOf(masks[i], operand++, part)));
    }
  }
}

void ChunkComparison::run(int64_t elementsPerPart) {
  // A small result is compared only once it is complete, since one chunk says little about its
  // magnitude. So is a sum, which a sample of the chunks cannot give at all.
  const bool isSample =
      parts[0].start > 0 || parts.back().start + parts.back().length < chunking.extent;
  Tensors whole(forms.size());
  for (size_t i = 0; i < forms.size(); ++i) {
    const at::Tensor& result = results[0][i];
    if (isSummed(i) ? !isSample : parts.size() > 1 && result.numel() <= elementsPerPart) {
      whole[i] = result.new_zeros(result.sizes(),
                                  compiler::isInteger(forms[i].dtype) ? c10::kLong : c10::kDouble);
    }
  }
  for (const Part& part : parts) {
    stopIfInterrupted();
    const Tensors expected = reference.expectedIn(part);
    checkRelus(part);
    for (size_t i = 0; i < forms.size(); ++i) {
      checkSizes(i, expected[i], part);
      if (whole[i].defined()) {
        const at::Tensor place = part.of(whole[i], forms[i].axes);
        isSummed(i) ? place.add_(expected[i]) : place.copy_(expected[i]);
      } else if (!isSummed(i)) {
        compare(i, {expected[i], forms[i].dtype}, part, judgingOf(forms[i], i, part));
      }
    }
  }
  for (size_t i = 0; i < forms.size(); ++i) {
    if (whole[i].defined()) {
      compareWhole(i, whole[i]);
    }
  }
}

}  // namespace nvfuser_bench
