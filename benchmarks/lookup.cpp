#include "baselines/lookup.h"

#include "benchmarks/built_in.h"
#include "fusions/lookup.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> embeddingInputs(const Shape& shape) {
  return {normal({shape[1], shape[2]}), Input::zipf({shape[0]}, shape[1])};
}

std::vector<Input> moeCombineInputs(const Shape& shape) {
  const Shape choices{shape[0], shape[1]};
  int64_t places = 0;
  if (__builtin_mul_overflow(shape[0], shape[1], &places)) {
    throw Error("tokens x k is too large");
  }
  return {normal({places, shape[2]}), Input::permutation(choices), uniform(choices, 0, 1)};
}

// On CUDA, embedding_bag has no bf16 kernel for the gradient of the weights.
bool hasBags(bool onCuda, DataType dtype) { return !onCuda || dtype != DataType::BFloat16; }

const auto kEmbedding = Family(setupEmbedding, embeddingInputs)
                            .axes({"rows", "vocab", "hidden"})
                            .baseline(baselines::embedding)
                            .reference(references::embedding);
NVFUSER_BUILT_IN(Embedding, kEmbedding)
    ->ArgsProduct({{1024, 32768}, {32064}, {3072}})
    ->ArgsProduct({{1024, 32768}, {152064}, {3584}})
    ->Args({8192, 50257, 768});

const auto kMoeCombine = Family(setupMoeCombine, moeCombineInputs)
                             .axes({"tokens", "k", "hidden"})
                             .baseline(baselines::moeCombine)
                             .baseline("EmbeddingBag", baselines::moeCombineAsBags, hasBags)
                             .reference(references::moeCombine);
NVFUSER_BUILT_IN(MoeCombine, kMoeCombine)
    ->ArgsProduct({{1024, 8192}, {8}, {2048, 7168}})
    ->ArgsProduct({{1024, 8192}, {2}, {4096}});

}  // namespace
}  // namespace nvfuser_bench
