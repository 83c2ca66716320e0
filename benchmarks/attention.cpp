#include "baselines/attention.h"

#include "fusions/attention.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> inputs(const Shape& shape) { return {3, normal(shape)}; }

bool hasCudnn(bool onCuda, DataType dtype) { return onCuda && dtype != DataType::Float; }

Family attention(const AttentionOptions& options) {
  const auto with = [=](auto function) {
    return [=](const Tensors& given) { return function(given, options.isCausal, options.dropout); };
  };
  return Family([=](Fusion& fusion, DataType dtype) { setupAttention(fusion, dtype, options); },
                inputs)
      .axes({"batch", "heads", "seq", "head_dim"})
      .baseline(with(baselines::attention))
      .baseline("cuDNN", with(baselines::attentionCudnn), hasCudnn)
      .reference(with(references::attention));
}

void shapes(ShapeTable* table) {
  table->Args({2, 16, 512, 64})->Args({64, 16, 128, 64})->Args({1, 8, 2048, 128});
  table->Args({8, 16, 2048, 128})->Args({1, 16, 16384, 128});
}

NVFUSER_BENCHMARK(Attention, attention({}), DataType::Float, DataType::Half, DataType::BFloat16)
    ->Apply(shapes);
NVFUSER_BENCHMARK(Attention_Causal, attention({.isCausal = true}), DataType::Float, DataType::Half,
                  DataType::BFloat16)
    ->Apply(shapes);
NVFUSER_BENCHMARK(Attention_Dropout, attention({.dropout = 0.1}).baselinesCheckedAs(attention({})),
                  DataType::Float, DataType::Half, DataType::BFloat16)
    ->Apply(shapes);

}  // namespace
}  // namespace nvfuser_bench
