#include "baselines/llama_layer.h"

#include <cmath>

#include "base/errors.h"
#include "benchmarks/built_in.h"
#include "fusions/llama_layer.h"

namespace nvfuser_bench {
namespace {

// Weights have a deviation of 1 / sqrt(fan-in), so that each product keeps its input's spread.
std::vector<Input> llamaInputs(const Shape& shape) {
  const int64_t embed = shape[2];
  const int64_t heads = shape[3];
  const int64_t kvHeads = shape[4];
  const int64_t mlp = shape[5];
  if (heads % kvHeads != 0) {
    refuse("heads ", heads, " is not divisible by kv_heads ", kvHeads);
  }
  if (embed % (2 * heads) != 0) {
    refuse("embed ", embed, " does not give ", heads, " heads of an even size");
  }
  const int64_t dim = embed / heads;
  const int64_t group = heads / kvHeads;
  const auto weight = [](const Shape& sizes, int64_t terms) {
    return normal(sizes, 0, 1 / std::sqrt(terms));
  };
  const Input table = uniform({shape[1], dim / 2}, -1, 1);
  const Input norm = uniform({embed}, 0.5, 1.5);
  const Input intoKeys = weight({kvHeads, dim, embed}, embed);
  const Input intoMlp = weight({mlp, embed}, embed);
  return {normal({shape[0], shape[1], embed}).varyingAlong(1),
          table,
          table,
          norm,
          weight({kvHeads, group, dim, embed}, embed),
          intoKeys,
          intoKeys,
          weight({embed, kvHeads, group, dim}, embed),
          norm,
          intoMlp,
          intoMlp,
          weight({embed, mlp}, mlp)};
}

const auto kLlamaLayer = Family(setupLlamaLayer, llamaInputs)
                             .axes({"batch", "seq", "embed", "heads", "kv_heads", "mlp"})
                             .baseline(baselines::llamaLayer)
                             .reference(references::llamaLayer);
NVFUSER_BUILT_IN(LlamaLayer, kLlamaLayer)
    ->Args({2, 256, 576, 9, 3, 1536})
    ->Args({1, 2048, 2048, 32, 8, 8192})
    ->Args({1, 8192, 4096, 32, 8, 14336});

}  // namespace
}  // namespace nvfuser_bench
