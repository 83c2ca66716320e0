#include "baselines/layer_norm.h"

#include "benchmarks/built_in.h"
#include "benchmarks/shapes.h"
#include "fusions/layer_norm.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> rmsNormInputs(const Shape& shape) {
  return {normal(shape).varyingAlong(0), uniform({shape[1]}, 0.5, 1.5)};
}

std::vector<Input> layerNormInputs(const Shape& shape) {
  std::vector<Input> inputs = rmsNormInputs(shape);
  inputs.push_back(normal({shape[1]}));
  return inputs;
}

std::vector<Input> sublayerInputs(const Shape& shape) {
  std::vector<Input> inputs = layerNormInputs(shape);
  inputs.insert(inputs.end(), {normal({shape[1]}), normal(shape)});
  return inputs;
}

std::vector<Input> addRmsNormInputs(const Shape& shape) {
  std::vector<Input> inputs = rmsNormInputs(shape);
  inputs.insert(inputs.begin() + 1, normal(shape));
  return inputs;
}

const auto kLayerNorm = Family(setupLayerNorm, layerNormInputs)
                            .axes({"rows", "hidden"})
                            .baseline(baselines::layerNorm)
                            .reference(references::layerNorm);
NVFUSER_BENCHMARK(LayerNorm, kLayerNorm, DataType::Float, DataType::Half, DataType::BFloat16)
    ->Apply(rowShapes);

const auto kRmsNorm = Family(setupRmsNorm, rmsNormInputs)
                          .axes({"rows", "hidden"})
                          .baseline(baselines::rmsNorm)
                          .reference(references::rmsNorm);
NVFUSER_BENCHMARK(RMSNorm, kRmsNorm, DataType::Float, DataType::Half, DataType::BFloat16)
    ->Apply(rowShapes);

const auto kSublayer =
    Family(setupBiasDropoutAddLayerNorm, sublayerInputs)
        .axes({"rows", "hidden"})
        .baseline(baselines::biasDropoutAddLayerNorm)
        .reference(references::biasDropoutAddLayerNorm)
        .baselinesCheckedAs(
            Family(setupBiasAddLayerNorm, sublayerInputs).reference(references::biasAddLayerNorm));
NVFUSER_BENCHMARK(BiasDropoutAddLayerNorm, kSublayer, DataType::Float, DataType::Half,
                  DataType::BFloat16)
    ->Apply(rowShapes);

const auto kAddRmsNorm = Family(setupAddRmsNorm, addRmsNormInputs)
                             .axes({"rows", "hidden"})
                             .baseline(baselines::addRmsNorm)
                             .reference(references::addRmsNorm);
NVFUSER_BUILT_IN(AddRMSNorm, kAddRmsNorm)
    ->ArgsProduct({{1, 64, 8192}, {896, 2048, 3584, 4096, 7168}});

const auto kRmsNormQuant = Family(setupRmsNormQuant, rmsNormInputs)
                               .axes({"rows", "hidden"})
                               .baseline(baselines::rmsNormQuant)
                               .reference(references::rmsNormQuant);
NVFUSER_BUILT_IN_FORWARD(RMSNormQuant, kRmsNormQuant)->ArgsProduct({{64, 8192}, {4096, 7168}});

}  // namespace
}  // namespace nvfuser_bench
