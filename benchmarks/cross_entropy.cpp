#include "baselines/cross_entropy.h"

#include <cmath>

#include "benchmarks/built_in.h"
#include "fusions/cross_entropy.h"

namespace nvfuser_bench {
namespace {

// With less spread, every probability would be so small that the check could not see a wrong one
// beside the gradient at the label.
constexpr double kLogitSpread = 2;

Input labelsFor(int64_t rows, int64_t vocabulary) {
  return Input::integers({rows}, 0, vocabulary).withShare(0.1, baselines::kIgnoredLabel);
}

std::vector<Input> crossEntropyInputs(const Shape& shape) {
  return {normal(shape, 0, kLogitSpread).varyingAlong(0), labelsFor(shape[0], shape[1])};
}

std::vector<Input> linearCrossEntropyInputs(const Shape& shape) {
  return {normal({shape[0], shape[1]}),
          normal({shape[2], shape[1]}, 0, kLogitSpread / std::sqrt(shape[1])),
          labelsFor(shape[0], shape[2])};
}

const auto kCrossEntropy = Family(setupCrossEntropy, crossEntropyInputs)
                               .axes({"rows", "vocab"})
                               .baseline(baselines::crossEntropy)
                               .reference(references::crossEntropy)
                               .meanAlong("row", references::countLabels);
NVFUSER_BUILT_IN(CrossEntropy, kCrossEntropy)
    ->ArgsProduct({{512, 8192}, {32064, 50257, 128256, 256000}});

const auto kLinearCrossEntropy = Family(setupLinearCrossEntropy, linearCrossEntropyInputs)
                                     .axes({"rows", "hidden", "vocab"})
                                     .baseline(baselines::linearCrossEntropy)
                                     .reference(references::linearCrossEntropy)
                                     .meanAlong("row", references::countLabels);
NVFUSER_BUILT_IN(LinearCrossEntropy, kLinearCrossEntropy)
    ->Args({512, 576, 49152})
    ->Args({4096, 576, 49152})
    ->Args({4096, 4096, 128256});

}  // namespace
}  // namespace nvfuser_bench
