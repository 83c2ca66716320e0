#include "baselines/group_norm.h"

#include "benchmarks/built_in.h"
#include "fusions/group_norm.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> groupNormInputs(const Shape& shape) {
  return {normal({shape[0], shape[1], shape[2], shape[2]}).varyingAlong(1),
          uniform({shape[1]}, 0.5, 1.5), normal({shape[1]})};
}

void diffusionShapes(ShapeTable* table) {
  table->Args({8, 128, 256})->Args({8, 320, 64})->Args({8, 512, 64})->Args({8, 1280, 16});
}

const auto kGroupNorm = Family(setupGroupNorm, groupNormInputs)
                            .axes({"batch", "channels", "size"})
                            .baseline(baselines::groupNorm)
                            .reference(references::groupNorm);
NVFUSER_BUILT_IN(GroupNorm, kGroupNorm)->Apply(diffusionShapes);
NVFUSER_BUILT_IN(GroupNorm_nhwc, kGroupNorm.channelsLast())->Apply(diffusionShapes);

}  // namespace
}  // namespace nvfuser_bench
