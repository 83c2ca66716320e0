#include "baselines/batch_norm.h"

#include "benchmarks/built_in.h"
#include "benchmarks/shapes.h"
#include "fusions/batch_norm.h"

namespace nvfuser_bench {
namespace {

// `shape` has all four sizes of x.
std::vector<Input> imageAndChannels(const Shape& shape) {
  const Shape channels{shape[1]};
  return {normal(shape).varyingAlong(1), uniform(channels, 0.5, 1.5), normal(channels),
          normal(channels), uniform(channels, 0.5, 2)};
}

std::vector<Input> batchNormInputs(const Shape& shape) {
  return imageAndChannels({shape[0], shape[1], shape[2], shape[2]});
}

std::vector<Input> addReluInputs(const Shape& shape) {
  std::vector<Input> inputs = batchNormInputs(shape);
  inputs.push_back(normal(inputs[0].sizes));
  return inputs;
}

const auto kBatchNorm = Family(setupBatchNorm, batchNormInputs)
                            .axes({"batch", "channels", "size"})
                            .baseline(baselines::batchNorm)
                            .baseline("cuDNN", baselines::batchNormCudnn, cudaWithoutBf16)
                            .reference(references::batchNorm);
const auto kNhwc = kBatchNorm.channelsLast();

const auto kAddRelu = Family(setupBatchNormAddRelu, addReluInputs)
                          .axes({"batch", "channels", "size"})
                          .baseline(baselines::batchNormAddRelu)
                          .baseline("cuDNN", baselines::batchNormAddReluCudnn, cudaWithoutBf16)
                          .reference(references::batchNormAddRelu);

NVFUSER_BENCHMARK(BatchNorm, kBatchNorm, DataType::Float)->Apply(planesUpTo(64));
NVFUSER_BENCHMARK(BatchNorm, kBatchNorm, DataType::Half)->Apply(planesUpTo(128));
NVFUSER_BENCHMARK(BatchNorm_nhwc, kNhwc, DataType::Float)->Apply(planesUpTo(64));
NVFUSER_BENCHMARK(BatchNorm_nhwc, kNhwc, DataType::Half)->Apply(planesUpTo(128));

NVFUSER_BENCHMARK(ResNet_BatchNorm, kBatchNorm, DataType::Half, DataType::BFloat16)
    ->Apply(resNetShapes);
NVFUSER_BENCHMARK(ResNet_BatchNorm_nhwc, kNhwc, DataType::Half, DataType::BFloat16)
    ->Apply(resNetShapes);
NVFUSER_BENCHMARK(ResNext_BatchNorm, kBatchNorm, DataType::Half)->Apply(resNextShapes);
NVFUSER_BENCHMARK(ResNext_BatchNorm_nhwc, kNhwc, DataType::Half)->Apply(resNextShapes);

NVFUSER_BENCHMARK(ResNet_BnAddRelu, kAddRelu, DataType::Half)->Apply(resNetShapes);
NVFUSER_BENCHMARK(ResNet_BnAddRelu_nhwc, kAddRelu.channelsLast(), DataType::Half)
    ->Apply(resNetShapes);

const auto kEval = Family(setupBatchNormEval, imageAndChannels)
                       .axes({"batch", "channels", "height", "width"})
                       .baseline(baselines::batchNormEval)
                       .baseline("cuDNN", baselines::batchNormEvalCudnn, cudaWithoutBf16)
                       .reference(references::batchNormEval);
NVFUSER_BUILT_IN_FORWARD(BatchNorm_Eval, kEval)
    ->Args({32, 64, 112, 112})
    ->Args({32, 256, 56, 56})
    ->Args({32, 2048, 7, 7})
    ->Args({8, 256, 200, 336});

}  // namespace
}  // namespace nvfuser_bench
