// A plug-in library of families whose baselines no tracer can follow.
#include <ATen/ops/empty_like.h>

#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench {
namespace {

void setupDoubling(Fusion& fusion, DataType dtype) {
  fusion.output("y", fusion.input("x", dtype, {"i"}) * 2);
}

Family doubling(const Implementation& baseline) {
  return Family(setupDoubling, [](const Shape& shape) { return std::vector{normal(shape)}; })
      .baseline(baseline)
      .reference([](const Tensors& inputs) { return Tensors{inputs[0].mul(2)}; });
}

// A trace sees only the allocation.
Tensors throughPointers(const Tensors& inputs) {
  const at::Tensor y = at::empty_like(inputs[0]);
  for (int64_t i = 0; i < y.numel(); ++i) {
    y.data_ptr<float>()[i] = 2 * inputs[0].data_ptr<float>()[i];
  }
  return {y};
}

Tensors throughAValue(const Tensors& inputs) {
  const auto first = inputs[0][0].item<float>();
  return {inputs[0].sub(first).mul(2).add(2 * first)};
}

NVFUSER_BENCHMARK_DEFINE(Pointers_fp32, doubling(throughPointers), DataType::Float);
NVFUSER_BENCHMARK_RUN(Pointers_fp32)->Arg(64);
NVFUSER_BENCHMARK_DEFINE(Item_fp32, doubling(throughAValue), DataType::Float);
NVFUSER_BENCHMARK_RUN(Item_fp32)->Arg(64);

}  // namespace
}  // namespace nvfuser_bench
