#include "baselines/softmax.h"

#include "benchmarks/shapes.h"
#include "fusions/softmax.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> innerInputs(const Shape& shape) { return {normal({shape[1], shape[0]})}; }
std::vector<Input> outerInputs(const Shape& shape) { return {normal(shape)}; }

std::vector<Input> scoreInputs(const Shape& shape) {
  return {normal({shape[0], shape[1], shape[2], shape[2]}, 0, 8),
          uniform({shape[0], shape[2]}, -2, 0)};
}

const auto kInner = Family(setupSoftmaxInner, innerInputs)
                        .axes({"hidden", "rows"})
                        .baseline(baselines::softmaxInner)
                        .baseline("cuDNN", baselines::softmaxInnerCudnn, cudaWithoutBf16)
                        .reference(references::softmaxInner);
NVFUSER_BENCHMARK_PAIR(Softmax_Inner, Softmax_BWD_Inner, kInner, DataType::Float, DataType::Half,
                       DataType::BFloat16)
    ->Apply(reducedFirstShapes);

const auto kOuter = Family(setupSoftmaxOuter, outerInputs)
                        .axes({"hidden", "rows"})
                        .baseline(baselines::softmaxOuter)
                        .baseline("cuDNN", baselines::softmaxOuterCudnn, cudaWithoutBf16)
                        .reference(references::softmaxOuter);
NVFUSER_BENCHMARK_PAIR(Softmax_Outer, Softmax_BWD_Outer, kOuter, DataType::Float, DataType::Half,
                       DataType::BFloat16)
    ->Apply(reducedFirstShapes);

const auto kScores =
    Family(setupScaleMaskSoftmaxDropout, scoreInputs)
        .axes({"batch", "heads", "seq"})
        .baseline(baselines::scaleMaskSoftmaxDropout)
        .reference(references::scaleMaskSoftmaxDropout)
        .baselinesCheckedAs(
            Family(setupScaleMaskSoftmax, scoreInputs).reference(references::scaleMaskSoftmax));
NVFUSER_BENCHMARK(ScaleMaskSoftmaxDropout, kScores, DataType::Float, DataType::Half,
                  DataType::BFloat16)
    ->Args({8, 16, 128})
    ->Args({64, 16, 128})
    ->Args({8, 16, 512})
    ->Args({2, 16, 2048})
    ->Args({32, 12, 100});

}  // namespace
}  // namespace nvfuser_bench
