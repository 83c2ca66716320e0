// The worked example of docs/adding-a-benchmark.md. The tests build and run it.
#include <ATen/ops/group_norm.h>
#include <ATen/ops/silu.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

void setupGroupNormSilu(Fusion& fusion, DataType dtype) {
  const Value x = fusion.input("x", dtype, {"batch", "group", "member", "pixel"});
  const Value weight = fusion.input("weight", dtype, {"group", "member"});
  const Value bias = fusion.input("bias", dtype, {"group", "member"});
  const auto [average, variance] = meanAndVariance(x, {"member", "pixel"});
  const Value z = (x - average) * rsqrt(variance + 1e-5) * weight + bias;
  fusion.output("y", cast(z * sigmoid(z), dtype));
}

Tensors groupNormSilu(const Tensors& inputs) {
  const at::Tensor& x = inputs[0];
  const at::Tensor z =
      at::group_norm(x.flatten(1, 2), x.size(1), inputs[1].flatten(), inputs[2].flatten());
  return {at::silu(z).view(x.sizes())};
}

std::vector<Input> groupNormInputs(const Shape& shape) {
  const Shape channels{shape[1], shape[2]};
  return {normal(shape).varyingAlong(1), uniform(channels, 0.5, 1.5), normal(channels)};
}

const auto kGroupNormSilu = Family(setupGroupNormSilu, groupNormInputs)
                                .axes({"batch", "groups", "members", "pixels"})
                                .baseline(groupNormSilu);

NVFUSER_BENCHMARK(GroupNormSilu, kGroupNormSilu, DataType::Float, DataType::Half)
    ->Args({8, 32, 10, 4096});

}  // namespace
}  // namespace nvfuser_bench
