#include "baselines/bias_gelu.h"

#include "benchmarks/built_in.h"
#include "benchmarks/shapes.h"
#include "fusions/bias_gelu.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> biasGeluInputs(const Shape& shape) {
  return {normal(shape), normal({shape[1]})};
}

const auto kBiasGelu = Family(setupBiasGelu, biasGeluInputs)
                           .axes({"rows", "hidden"})
                           .baseline(baselines::biasGelu)
                           .reference(references::biasGelu);
NVFUSER_BENCHMARK(BiasGelu, kBiasGelu, DataType::Float, DataType::Half, DataType::BFloat16)
    ->Apply(rowShapes);

const auto kBiasGeluTanh = Family(setupBiasGeluTanh, biasGeluInputs)
                               .axes({"rows", "hidden"})
                               .baseline(baselines::biasGeluTanh)
                               .reference(references::biasGeluTanh);
NVFUSER_BUILT_IN(BiasGeluTanh, kBiasGeluTanh)->ArgsProduct({{8192}, {3072, 4096}});

}  // namespace
}  // namespace nvfuser_bench
