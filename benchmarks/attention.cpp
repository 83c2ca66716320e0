#include "baselines/attention.h"

#include "benchmarks/built_in.h"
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

std::vector<Input> groupedInputs(const Shape& shape) {
  const auto heads = [&](int64_t number) { return normal({shape[0], number, shape[3], shape[4]}); };
  return {heads(shape[1]), heads(shape[2]), heads(shape[2])};
}

const auto kGroupedAttention = Family(setupGroupedAttention, groupedInputs)
                                   .axes({"batch", "heads", "kv_heads", "seq", "head_dim"})
                                   .baseline(baselines::groupedAttention)
                                   .reference(references::groupedAttention);
NVFUSER_BUILT_IN(Attention_GQA, kGroupedAttention)
    ->Args({2, 9, 3, 512, 64})
    ->Args({1, 32, 8, 2048, 128})
    ->Args({2, 32, 8, 8192, 128})
    ->Args({1, 28, 4, 4096, 128})
    ->Args({1, 16, 8, 4096, 256});

// Each sequence fills from half of the cache to all of it.
std::vector<Input> decodingInputs(const Shape& shape) {
  const Input cache = normal({shape[0], shape[2], shape[3], shape[4]});
  return {normal({shape[0], shape[1], shape[4]}), cache, cache,
          Input::integers({shape[0]}, shape[3] / 2, shape[3] + 1)};
}

const auto kDecoding = Family(setupDecoding, decodingInputs)
                           .axes({"batch", "heads", "kv_heads", "kv_seq", "head_dim"})
                           .baseline(baselines::decoding)
                           .reference(references::decoding);
NVFUSER_BUILT_IN_FORWARD(Attention_Decode, kDecoding)
    ->ArgsProduct({{1, 16, 64}, {32}, {8}, {1024, 8192}, {128}})
    ->Args({1, 32, 8, 131072, 128});

}  // namespace
}  // namespace nvfuser_bench
